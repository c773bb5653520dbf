#include "engine/store/write_buffer.h"

#include <sys/mman.h>

#include <algorithm>
#include <new>

#include "shm/cpu.h"

namespace shmstream::engine {

void WriteBuffer::grow(std::size_t size, std::size_t kept) {
  constexpr std::size_t huge_page = 2 << 20;
  const std::size_t wanted = std::max(size, capacity_ + capacity_ / 2);
  const std::size_t unit = wanted >= huge_page / 2 ? huge_page : shm::page;
  const std::size_t capacity = shm::round_up(wanted, unit);
  std::unique_ptr<std::byte, Free> larger(
      static_cast<std::byte*>(std::aligned_alloc(unit, capacity)));
  if (!larger) throw std::bad_alloc();
  if (unit == huge_page) madvise(larger.get(), capacity, MADV_HUGEPAGE);
  std::copy_n(data(), kept, larger.get());
  bytes_ = std::move(larger);
  capacity_ = capacity;
}

}  // namespace shmstream::engine
