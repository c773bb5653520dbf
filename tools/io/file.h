#pragma once

#include <cstdint>
#include <filesystem>
#include <string_view>

namespace shmctl {

/// An open descriptor. Failures throw std::system_error with the path.
class File {
 public:
  /// Takes open(2)'s flags. A new file is private to its owner, as streams are.
  File(std::filesystem::path path, int flags);
  /// A second descriptor for standard input or output.
  static File standard(int fd);
  /// A new one with no name.
  static File in_memory();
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
  File(int fd, std::filesystem::path name);

  std::filesystem::path path_;
  int fd_;
};

/// Makes the name of a new or renamed file durable.
void sync_folder_of(const std::filesystem::path& path);

}  // namespace shmctl
