#pragma once

// Entries that vouch for themselves: every byte follows from the tag and the size.

#include <cstdint>
#include <cstring>
#include <optional>
#include <string>
#include <string_view>

namespace shmstream::test {

/// Names one sample. Never zero.
using Tag = std::uint64_t;

inline constexpr std::size_t least_sample = 2 * sizeof(Tag);

inline std::string make_sample(Tag tag, std::size_t size) {
  std::string bytes(size + sizeof tag, '\0');
  std::uint64_t word = tag;
  for (std::size_t at = 0; at < size; at += sizeof word) {
    std::memcpy(&bytes[at], &word, sizeof word);
    word = (word + size) * 0x9E37'79B9'7F4A'7C15 + 1;
  }
  bytes.resize(size);
  return bytes;
}

/// Nothing if the bytes are torn, cut short or made up.
inline std::optional<Tag> tag_of(std::string_view bytes) {
  Tag tag = 0;
  if (bytes.size() >= least_sample) std::memcpy(&tag, bytes.data(), sizeof tag);
  return tag != 0 && bytes == make_sample(tag, bytes.size()) ? std::optional{tag} : std::nullopt;
}

}  // namespace shmstream::test
