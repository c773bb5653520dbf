#pragma once

#include <string_view>

#include "tools/shmctl/cli/syntax.h"

namespace shmctl {

/// The question before something that cannot be undone, and --force, which answers it.
class Confirmation {
 public:
  void declare(Syntax& syntax) { syntax.flag("-f,--force", "Do not ask first.", force_); }

  [[nodiscard]] bool forced() const { return force_; }

  /// Returns only if the user agrees. `action` follows "This will", as in "remove stream 'a'".
  /// With no terminal to ask at, it throws UsageError.
  void require(std::string_view action) const;

 private:
  bool force_ = false;
};

}  // namespace shmctl
