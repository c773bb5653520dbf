#include "shm/life_lock.h"

#include <fcntl.h>
#include <sys/mman.h>

#include <limits>

#include "shm/cpu.h"

namespace shmstream::shm {
namespace {

struct flock byte_range(short type, std::uint64_t byte, std::uint64_t count) {
  struct flock range {};
  range.l_type = type;
  range.l_whence = SEEK_SET;
  range.l_start = static_cast<off_t>(byte % std::numeric_limits<off_t>::max());
  range.l_len = static_cast<off_t>(count);
  return range;
}

}  // namespace

LifeLock::LifeLock(const Descriptor& file, std::uint64_t byte) {
  const Descriptor own(open(file.path().c_str(), O_RDONLY | O_CLOEXEC));
  const struct flock range = byte_range(F_RDLCK, byte, 1);
  if (!own || fcntl(own.get(), F_OFD_SETLK, &range) != 0)
    throw_errno("cannot take a liveness lock");
  mapping_ = mmap(nullptr, page, PROT_NONE, MAP_SHARED, own.get(), 0);
  if (mapping_ == MAP_FAILED) throw_errno("cannot map a liveness lock");
  madvise(mapping_, page, MADV_DONTFORK);
}

LifeLock::~LifeLock() {
  if (!process_.forked()) munmap(mapping_, page);
}

bool LifeLock::held(const Descriptor& file, std::uint64_t byte, std::uint64_t count) {
  struct flock range = byte_range(F_WRLCK, byte, count);
  // A probe that fails must not declare anyone dead.
  return fcntl(file.get(), F_OFD_GETLK, &range) != 0 || range.l_type != F_UNLCK;
}

}  // namespace shmstream::shm
