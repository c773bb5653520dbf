#include "tools/transfer/destination.h"

#include <fcntl.h>
#include <fmt/core.h>
#include <unistd.h>

#include <random>
#include <stdexcept>
#include <utility>

namespace shmctl {

namespace fs = std::filesystem;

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
