#include "shm/mapping.h"

#include <fcntl.h>
#include <sys/mman.h>
#include <sys/stat.h>

#include <boost/interprocess/mapped_region.hpp>

#include "shm/life_lock.h"

namespace shmstream::shm {
namespace {

namespace ipc = boost::interprocess;

/// Lends Boost our descriptor. Its own file_mapping would open one that leaks across exec.
struct Mappable {
  int fd;
  [[nodiscard]] ipc::mapping_handle_t get_mapping_handle() const { return {fd, false}; }
};

std::unique_ptr<ipc::mapped_region> map_whole(const Descriptor& file, std::uint64_t size) {
  try {
    return std::make_unique<ipc::mapped_region>(Mappable{file.get()}, ipc::read_write, 0, size);
  } catch (const ipc::interprocess_exception& error) {
    throw std::system_error(error.get_native_error(), std::generic_category(),
                            "cannot map the region");
  }
}

struct stat status_of(const Descriptor& file) {
  struct stat status {};
  if (fstat(file.get(), &status) != 0) throw_errno("cannot examine the region's file");
  return status;
}

}  // namespace

Mapping::Mapping(Descriptor file, std::uint64_t size)
    : file_(std::move(file)),
      region_(map_whole(file_, size)),
      base_(static_cast<std::byte*>(region_->get_address())) {}

Mapping::~Mapping() = default;

bool Mapping::reserve(const void* start, std::size_t size) const {
  const off_t offset = static_cast<const std::byte*>(start) - base_;
  int error = 0;
  do {
    error = fallocate(file_.get(), 0, offset, static_cast<off_t>(size)) == 0 ? 0 : errno;
  } while (error == EINTR);
  if (error != 0) return false;
  // One call in place of a fault for each page. If it fails, the faults still do the job.
  const std::size_t slack = offset % ipc::mapped_region::get_page_size();
  madvise(base_ + offset - slack, size + slack, MADV_POPULATE_WRITE);
  return true;
}

bool Mapping::alive(Presence process) const {
  return process >= Presence::first && LifeLock::held(file_, static_cast<std::uint64_t>(process));
}

bool Mapping::others_alive(Presence me) const {
  const auto first = static_cast<std::uint64_t>(Presence::first);
  const auto mine = static_cast<std::uint64_t>(me);
  return (mine > first && LifeLock::held(file_, first, mine - first)) ||
         LifeLock::held(file_, mine + 1, 0);
}

bool Mapping::linked() const { return status_of(file_).st_nlink != 0; }

std::uint64_t Mapping::reserved_bytes() const { return status_of(file_).st_blocks * S_BLKSIZE; }

}  // namespace shmstream::shm
