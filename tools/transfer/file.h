#pragma once

#include <cstdint>
#include <filesystem>
#include <optional>
#include <string>
#include <string_view>

namespace shmctl {

/// An open descriptor. Failures throw std::system_error with the path.
class File {
 public:
  /// Takes open(2)'s flags. A new file is private to its owner, as streams are.
  File(std::filesystem::path path, int flags);
  /// A second descriptor for standard input or output.
  static File standard(int fd);
  File(const File&) = delete;
  File& operator=(const File&) = delete;
  ~File();

  [[nodiscard]] int fd() const { return fd_; }
  [[nodiscard]] const std::filesystem::path& path() const { return path_; }
  /// Zero for a pipe.
  [[nodiscard]] std::uint64_t size() const;
  /// Makes the contents durable.
  void sync() const;
  /// Throws for `errno` unless `succeeded`.
  void check(bool succeeded, std::string_view action) const;

 private:
  explicit File(int fd);

  std::filesystem::path path_;
  int fd_;
};

/// Makes the name of a new or renamed file durable.
void sync_folder_of(const std::filesystem::path& path);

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
