#pragma once

#include <cstdint>
#include <string>

namespace shmstream::test {

inline constexpr std::uint64_t kib = 1024;
inline constexpr std::uint64_t mib = kib * kib;

/// An entry that says which it is in every byte, so that a torn or mixed one shows.
inline std::string numbered(std::uint64_t number, std::size_t size = 40) {
  std::string text = std::to_string(number) + ' ';
  text.reserve(size);
  while (text.size() < size) text.append(text, 0, size - text.size());
  return text;
}

}  // namespace shmstream::test
