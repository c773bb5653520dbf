#pragma once

// The few instructions that C++ cannot name.

#include <atomic>
#include <cstddef>
#include <cstdint>

#if !defined(__x86_64__) && !defined(__aarch64__)
#error "shmstream runs on x86-64 and aarch64"
#endif

namespace shmstream::shm {

inline constexpr std::size_t cache_line = 64;
/// The unit of the region's layout, whatever the kernel's page size.
inline constexpr std::size_t page = 4096;

template <class Number>
constexpr Number round_up(Number value, std::size_t unit) {
  return static_cast<Number>((value + unit - 1) / unit * unit);
}

/// One turn of a spin loop.
inline void relax() {
#ifdef __x86_64__
  __builtin_ia32_pause();
#else
  asm volatile("isb");
#endif
}

inline void prefetch_for_write(const void* address) {
#ifdef __x86_64__
  // __builtin_prefetch gives the read form unless the whole build targets a newer processor.
  asm volatile("prefetchw (%0)" : : "r"(address));
#else
  __builtin_prefetch(address, 1);
#endif
}

/// A counter that runs at a constant rate.
inline std::uint64_t cycles() {
#ifdef __x86_64__
  return __builtin_ia32_rdtsc();
#else
  std::uint64_t count = 0;
  asm volatile("mrs %0, cntvct_el0" : "=r"(count));
  return count;
#endif
}

/// cycles() advances by no less than this in a microsecond.
inline std::uint64_t min_cycles_per_microsecond() {
#ifdef __x86_64__
  return 500;
#else
  std::uint64_t hertz = 0;
  asm("mrs %0, cntfrq_el0" : "=r"(hertz));
  return hertz / 1'001'000;
#endif
}

/// About how far cycles() advances in `ns` nanoseconds: for pacing, to within a factor of two.
inline std::uint64_t cycles_in(std::uint64_t ns) {
#ifdef __x86_64__
  return ns * 3;
#else
  return ns * min_cycles_per_microsecond() / 1000;
#endif
}

/// Spins until cycles() has advanced by `count` since `start`.
inline void pause_from(std::uint64_t start, std::uint64_t count) {
  while (cycles() - start < count) relax();
}

struct WordPair {
  std::uint64_t low;
  std::uint64_t high;

  friend bool operator==(const WordPair&, const WordPair&) = default;
};

/// Two words that are read one by one and replaced together.
struct alignas(16) AtomicPair {
  std::atomic<std::uint64_t> low;
  std::atomic<std::uint64_t> high;

  /// `high` is read last: if it is old, so is `low`.
  [[nodiscard]] WordPair load() const {
    const std::uint64_t first = low.load(std::memory_order_acquire);
    return {first, high.load(std::memory_order_acquire)};
  }

  /// A sequentially consistent compare-and-swap. It is the bare instruction, because the lock that
  /// libatomic may fall back on is private to a process.
  void replace(WordPair expected, WordPair desired) {
#ifdef __x86_64__
    asm volatile("lock cmpxchg16b %0"
                 : "+m"(*this), "+a"(expected.low), "+d"(expected.high)
                 : "b"(desired.low), "c"(desired.high)
                 : "memory", "cc");
#else
    using Wide = unsigned __int128;
    __sync_bool_compare_and_swap(reinterpret_cast<Wide*>(this),
                                 Wide{expected.high} << 64U | expected.low,
                                 Wide{desired.high} << 64U | desired.low);
#endif
  }
};

static_assert(std::atomic<std::uint64_t>::is_always_lock_free && sizeof(AtomicPair) == 16);

/// Raises a shared counter to at least `value`.
template <class Number>
void raise(std::atomic<Number>& counter, Number value) {
  Number seen = counter.load(std::memory_order_seq_cst);
  while (seen < value && !counter.compare_exchange_weak(seen, value, std::memory_order_seq_cst)) {
  }
}

}  // namespace shmstream::shm
