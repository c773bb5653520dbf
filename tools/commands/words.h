#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "tools/commands/arguments.h"

namespace shmctl::commands {

/// Splits a typed command as redis-cli does: at spaces, with "..." and '...' for quoting, and
/// escapes such as \n and \xFF inside the first.
class WordSplitter {
 public:
  /// Nothing for unbalanced quotes. The words last as long as `line`, and until the next call.
  std::optional<Args> split(std::string_view line);

 private:
  std::vector<std::string> unquoted_;
  std::vector<std::string_view> words_;
};

/// `bytes` in double quotes, as redis-cli shows them and split() reads them.
std::string quoted(std::string_view bytes);

}  // namespace shmctl::commands
