#pragma once

// Unaligned loads, stores and copies.

#include <cstddef>
#include <cstring>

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

/// Calls `use(copier)` with the best one for `size` bytes.
template <class Use>
[[gnu::always_inline]] inline void with_copier(std::size_t size, Use&& use) {
  if (size > 64) {
    size > longest_inline_copy ? use(Copier<>{}) : use(Copier<64>{});
  } else if (size > 32) [[likely]] {
    use(Copier<32>{});
  } else if (size >= 16) {
    use(Copier<16>{});
  } else if (size >= 8) {
    use(Copier<8>{});
  } else if (size >= 4) {
    use(Copier<4>{});
  } else if (size >= 2) {
    use(Copier<2>{});
  } else if (size == 1) {
    use(Copier<1>{});
  } else {
    use([](std::byte*, const char*, std::size_t) {});
  }
}

[[gnu::always_inline]] inline void copy_bytes(std::byte* to, const char* from, std::size_t size) {
  with_copier(
      size, [&](auto copy) __attribute__((always_inline)) { copy(to, from, size); });
}

}  // namespace shmstream::engine
