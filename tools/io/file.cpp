#include "tools/io/file.h"

#include <fcntl.h>
#include <fmt/core.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

#include <cerrno>
#include <system_error>
#include <utility>

namespace shmctl {

namespace fs = std::filesystem;

File::File(fs::path path, int flags)
    : path_(std::move(path)), fd_(::open(path_.c_str(), flags | O_CLOEXEC, S_IRUSR | S_IWUSR)) {
  check(fd_ >= 0, "open");
}

File::File(int fd, fs::path name) : path_(std::move(name)), fd_(fd) { check(fd_ >= 0, "use"); }

File File::standard(int fd) {
  return {fcntl(fd, F_DUPFD_CLOEXEC, 0), fd == STDIN_FILENO ? "standard input" : "standard output"};
}

File File::in_memory() { return {memfd_create("shmctl", MFD_CLOEXEC), "a file in memory"}; }

File::~File() { close(fd_); }

std::uint64_t File::size() const {
  struct stat status {};
  check(fstat(fd_, &status) == 0, "examine");
  return S_ISREG(status.st_mode) ? static_cast<std::uint64_t>(status.st_size) : 0;
}

void File::sync() const { check(fsync(fd_) == 0, "sync"); }

void File::check(bool succeeded, std::string_view action) const {
  if (succeeded) return;
  const int code = errno;
  throw std::system_error(code, std::generic_category(),
                          fmt::format("cannot {} {}", action, path_.string()));
}

void sync_folder_of(const fs::path& path) {
  File(path.parent_path(), O_RDONLY | O_DIRECTORY).sync();
}

}  // namespace shmctl
