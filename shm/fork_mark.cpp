#include "shm/fork_mark.h"

#include <sys/mman.h>

#include "shm/cpu.h"
#include "shm/descriptor.h"

namespace shmstream::shm {
namespace {

std::atomic<std::uint64_t>* map_wiped_word() {
  void* memory = mmap(nullptr, page, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  if (memory == MAP_FAILED || madvise(memory, page, MADV_WIPEONFORK) != 0) {
    throw_errno("cannot map a page that notices a fork");
  }
  return static_cast<std::atomic<std::uint64_t>*>(memory);
}

}  // namespace

ForkMark::ForkMark() {
  static std::atomic<std::uint64_t>* const word = map_wiped_word();
  // Inherited by a child, so that its number differs from every ancestor's.
  static std::atomic<std::uint64_t> issued{0};
  std::uint64_t current = 0;
  const std::uint64_t fresh = issued.fetch_add(1, std::memory_order_relaxed) + 1;
  word_ = word;
  mine_ =
      word->compare_exchange_strong(current, fresh, std::memory_order_relaxed) ? fresh : current;
}

}  // namespace shmstream::shm
