#pragma once

#include <filesystem>
#include <optional>
#include <string>

#include "tools/io/file.h"

namespace shmctl {

/// Where an export goes. A regular file is written under another name until commit(), so that
/// nobody mistakes half a backup for a whole one.
class Destination {
 public:
  /// "-" is standard output.
  Destination(const std::string& path, bool replace);
  Destination(const Destination&) = delete;
  Destination& operator=(const Destination&) = delete;
  ~Destination();

  [[nodiscard]] int fd() const { return file_.fd(); }
  void commit();

 private:
  File open(const std::string& path, bool replace);

  /// Set while file_ has a temporary name.
  std::optional<std::filesystem::path> final_path_;
  File file_;
};

}  // namespace shmctl
