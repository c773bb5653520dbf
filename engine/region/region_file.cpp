// Linux cannot unlink a name on condition that it still is one file. So a remover renames the file
// to a tomb named after its inode, refusing to replace. The tomb stays while any other remover of
// that file is under way, which makes a late one's rename fail.

#include "engine/region/region_file.h"

#include <fcntl.h>
#include <sys/stat.h>

#include <cstdio>

#include "engine/region/failure.h"
#include "engine/region/paths.h"
#include "shm/life_lock.h"

namespace shmstream::engine {
namespace {

constexpr std::string_view tomb_prefix = ".removed-";
/// No Presence has this number.
constexpr std::uint64_t remover_byte = 0;

void clear_tomb(const std::string& tomb, const shm::Descriptor& file) {
  if (!shm::LifeLock::held(file, remover_byte)) unlink(tomb.c_str());
}

}  // namespace

shm::Descriptor open_region_file(const std::string& path) {
  shm::Descriptor file(open(path.c_str(), O_RDWR | O_CLOEXEC | O_NOFOLLOW | O_NONBLOCK));
  if (!file && errno != ENOENT) shm::throw_errno("cannot open " + quote(path));
  return file;
}

void unlink_region_file(const std::string& path, const shm::Descriptor& file) {
  struct stat mine {};
  if (fstat(file.get(), &mine) != 0) shm::throw_errno("cannot examine " + quote(path));
  const std::string tomb = fmt::format("{}/{}{}", parent_of(path), tomb_prefix, mine.st_ino);
  {
    const shm::LifeLock under_way(file, remover_byte);
    struct stat named {};
    if (stat(path.c_str(), &named) == 0 && named.st_ino == mine.st_ino &&
        renameat2(AT_FDCWD, path.c_str(), AT_FDCWD, tomb.c_str(), RENAME_NOREPLACE) != 0 &&
        errno != EEXIST && errno != ENOENT) {
      shm::throw_errno("cannot remove " + quote(path));
    }
  }
  clear_tomb(tomb, file);
}

void sweep_region_files(const std::string& directory) {
  for (const std::string& name : list_directory(directory)) {
    if (!name.starts_with(tomb_prefix)) continue;
    const std::string tomb = fmt::format("{}/{}", directory, name);
    if (const shm::Descriptor file(open(tomb.c_str(), O_RDONLY | O_CLOEXEC)); file) {
      clear_tomb(tomb, file);
    }
  }
}

}  // namespace shmstream::engine
