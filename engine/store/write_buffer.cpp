#include "engine/store/write_buffer.h"

#include <sys/mman.h>

#include <algorithm>
#include <new>

#include "shm/cpu.h"

namespace shmstream::engine {

WriteBuffer::~WriteBuffer() {
  if (!pages_.empty()) munmap(pages_.data(), pages_.size());
}

// Memory from malloc may have been touched already, and would keep its small pages.
void WriteBuffer::grow(std::size_t size, std::size_t kept) {
  constexpr std::size_t huge_page = 2 << 20;
  const std::size_t wanted = std::max(size, pages_.size() + pages_.size() / 2);
  const bool huge = wanted >= huge_page / 2;
  const std::size_t bytes = shm::round_up(wanted, huge ? huge_page : shm::page);
  void* start = mmap(nullptr, bytes, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  if (start == MAP_FAILED) throw std::bad_alloc();
  WriteBuffer larger;
  larger.pages_ = {static_cast<std::byte*>(start), bytes};
  if (huge) madvise(start, bytes, MADV_HUGEPAGE);
  // A forked child has no use for it, and sharing it would split the huge pages.
  madvise(start, bytes, MADV_WIPEONFORK);
  std::copy_n(data(), kept, larger.data());
  *this = std::move(larger);
}

}  // namespace shmstream::engine
