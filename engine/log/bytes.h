#pragma once

// Unaligned loads, stores and copies.

#include <cstddef>
#include <cstring>
#include <initializer_list>

namespace shmstream::engine {

template <class T>
T load_bytes(const void* from) {
  T value;
  std::memcpy(&value, from, sizeof value);
  return value;
}

template <class T>
void store_bytes(void* to, const T& value) {
  std::memcpy(to, &value, sizeof value);
}

/// Up to here a call would cost more than the copy.
inline constexpr std::size_t longest_inline_copy = 128;

/// Copies from `Width` to twice `Width` bytes. With no width it copies any number, by a call.
template <std::size_t Width = 0>
struct Copier {
  [[gnu::always_inline]] void operator()(std::byte* to, const char* from, std::size_t size) const {
    if constexpr (Width != 0) {
      std::memcpy(to, from, Width);
      std::memcpy(to + size - Width, from + size - Width, Width);
    } else {
      std::memcpy(to, from, size);
    }
  }
};

/// Copies up to three bytes.
struct TinyCopier {
  [[gnu::always_inline]] void operator()(std::byte* to, const char* from, std::size_t size) const {
    if (size == 0) return;
    for (const std::size_t at : {std::size_t{0}, size / 2, size - 1})
      store_bytes(to + at, from[at]);
  }
};

/// Calls `use(copier)` with the best one for `size` bytes.
template <class Use>
[[gnu::always_inline]] inline void with_copier(std::size_t size, Use&& use) {
  if (size < 16) {
    if (size >= 4) return size >= 8 ? use(Copier<8>{}) : use(Copier<4>{});
    return use(TinyCopier{});
  }
  if (size <= 64) return size > 32 ? use(Copier<32>{}) : use(Copier<16>{});
  return size > longest_inline_copy ? use(Copier<>{}) : use(Copier<64>{});
}

[[gnu::always_inline]] inline void copy_bytes(std::byte* to, const char* from, std::size_t size) {
  with_copier(
      size, [&](auto copy) __attribute__((always_inline)) { copy(to, from, size); });
}

}  // namespace shmstream::engine
