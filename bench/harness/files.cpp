#include "harness/files.h"

#include "harness/failure.h"

#include <fcntl.h>
#include <linux/magic.h>
#include <sys/stat.h>
#include <sys/vfs.h>
#include <unistd.h>

#include <cstdlib>

namespace shmbench {

Scratch::Scratch(const std::filesystem::path& parent) {
  std::string name = std::filesystem::absolute(parent) / "shmbench-XXXXXX";
  checked(mkdtemp(name.data()) == nullptr ? -1 : 0, parent.c_str());
  path_ = name;
}

Scratch::~Scratch() {
  std::error_code ignored;
  std::filesystem::remove_all(path_, ignored);
}

void Scratch::clear() const {
  for (const auto& entry : std::filesystem::directory_iterator(path_)) {
    std::filesystem::remove_all(entry);
  }
}

void Scratch::evict() const {
  for (const auto& entry : std::filesystem::recursive_directory_iterator(path_)) {
    if (!entry.is_regular_file()) continue;
    const File file(entry, O_RDONLY);
    checked(fdatasync(file.fd()), "fdatasync");
    errno = posix_fadvise(file.fd(), 0, 0, POSIX_FADV_DONTNEED);
    checked(-errno, "posix_fadvise");
  }
}

std::uint64_t Scratch::allocated() const {
  std::uint64_t bytes = 0;
  for (const auto& entry : std::filesystem::recursive_directory_iterator(path_)) {
    struct stat status {};
    checked(stat(entry.path().c_str(), &status), "stat");
    bytes += status.st_blocks * S_BLKSIZE;
  }
  return bytes;
}

File::File(const std::filesystem::path& path, int flags)
    : fd_(checked(open(path.c_str(), flags | O_CLOEXEC, 0600), path.c_str())) {}

File::~File() { close(fd_); }

bool in_memory(const std::filesystem::path& folder) {
  struct statfs status {};
  checked(statfs(folder.c_str(), &status), folder.c_str());
  return status.f_type == TMPFS_MAGIC;
}

}  // namespace shmbench
