#pragma once

#include <cstdint>
#include <filesystem>

namespace shmbench {

/// A private folder, removed with all that it holds.
class Scratch {
 public:
  explicit Scratch(const std::filesystem::path& parent);
  Scratch(const Scratch&) = delete;
  Scratch& operator=(const Scratch&) = delete;
  ~Scratch();

  [[nodiscard]] const std::filesystem::path& path() const { return path_; }

  /// What a reboot does to memory: the folder is left empty.
  void clear() const;
  /// What a reboot does to a disk: the files stay, and the page cache forgets them.
  void evict() const;
  /// The bytes that the file system has given its files.
  [[nodiscard]] std::uint64_t allocated() const;

 private:
  std::filesystem::path path_;
};

class File {
 public:
  File(const std::filesystem::path& path, int flags);
  File(const File&) = delete;
  File& operator=(const File&) = delete;
  ~File();

  [[nodiscard]] int fd() const { return fd_; }

 private:
  int fd_;
};

/// True for a folder whose syncs reach no disk.
bool in_memory(const std::filesystem::path& folder);

}  // namespace shmbench
