#include "tools/transfer/file.h"

#include <fcntl.h>
#include <fmt/core.h>
#include <sys/stat.h>
#include <unistd.h>

#include <cerrno>
#include <random>
#include <stdexcept>
#include <system_error>
#include <utility>

namespace shmctl {

namespace fs = std::filesystem;

File::File(fs::path path, int flags)
    : path_(std::move(path)), fd_(::open(path_.c_str(), flags | O_CLOEXEC, S_IRUSR | S_IWUSR)) {
  check(fd_ >= 0, "open");
}

File::File(int fd)
    : path_(fd == STDIN_FILENO ? "standard input" : "standard output"),
      fd_(fcntl(fd, F_DUPFD_CLOEXEC, 0)) {
  check(fd_ >= 0, "use");
}

File File::standard(int fd) { return File(fd); }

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

Destination::Destination(const std::string& path, bool replace) : file_(open(path, replace)) {}

File Destination::open(const std::string& path, bool replace) {
  if (path == "-") return File::standard(STDOUT_FILENO);
  if (fs::exists(path)) {
    if (!fs::is_regular_file(path)) return {path, O_WRONLY};
    if (!replace) throw std::runtime_error(fmt::format("{} exists: --force replaces it", path));
  }
  final_path_ = fs::weakly_canonical(fs::absolute(path));
  return {fmt::format("{}.{:08x}.part", final_path_->string(), std::random_device{}()),
          O_WRONLY | O_CREAT | O_EXCL};
}

Destination::~Destination() {
  if (final_path_) unlink(file_.path().c_str());
}

void Destination::commit() {
  if (!final_path_) return;
  file_.sync();
  fs::rename(file_.path(), *final_path_);
  sync_folder_of(*std::exchange(final_path_, std::nullopt));
}

}  // namespace shmctl
