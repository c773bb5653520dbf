// memcpy picks its instructions by where its source and target lie in their pages. With every large
// buffer at the start of a page, each run of an operation passes the points that its trace did.

#include <cstdlib>
#include <new>

void* operator new(std::size_t size) {
  constexpr std::size_t most_without_a_loop = 128;
  void* memory = nullptr;
  if (posix_memalign(&memory, size > most_without_a_loop ? 4096 : 16, size) != 0)
    throw std::bad_alloc();
  return memory;
}

[[gnu::noinline]] void operator delete(void* memory) noexcept { std::free(memory); }
void operator delete(void* memory, std::size_t) noexcept { operator delete(memory); }
