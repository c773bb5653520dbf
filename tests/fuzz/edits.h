#pragma once

// A fuzzer's input is a list of edits to a valid file, so its seeds outlive changes of format.

#include <cstddef>
#include <cstdint>
#include <span>
#include <string>
#include <vector>

namespace shmstream::test {

class Edits {
 public:
  Edits(const std::uint8_t* data, std::size_t size) : rest_(data, size) {}

  /// The next number of `bytes` bytes. Zero once the input is used up.
  std::uint64_t take(std::size_t bytes);
  /// Applies the rest of the input to the eight-byte words of `file` that start at `offsets`.
  void apply(std::string& file, const std::vector<std::size_t>& offsets);
  /// The same anywhere in the file, which may also be cut short.
  void apply(std::string& file);

 private:
  std::span<const std::uint8_t> rest_;
};

}  // namespace shmstream::test
