#include "tests/fuzz/edits.h"

#include <algorithm>
#include <cstring>
#include <numeric>

#include "engine/log/record.h"

namespace shmstream::test {

std::uint64_t Edits::take(std::size_t bytes) {
  std::uint64_t number = 0;
  bytes = std::min(bytes, rest_.size());
  if (bytes != 0) std::memcpy(&number, rest_.data(), bytes);
  rest_ = rest_.subspan(bytes);
  return number;
}

void Edits::apply(std::string& file, const std::vector<std::size_t>& offsets) {
  const auto pick = [&] { return &file[offsets[take(2) % offsets.size()]]; };
  while (!rest_.empty() && !offsets.empty()) {
    char* at = pick();
    const std::uint64_t how = take(1);
    const std::uint64_t shift = how / 8 % 8 * 8;
    auto word = engine::load_bytes<std::uint64_t>(at);
    switch (how % 8) {
      case 0:
        word ^= take(1) << shift;
        break;
      case 1:
        word += take(1) % 8 << shift;
        break;
      case 2:
        word -= take(1) % 8 << shift;
        break;
      case 3:
        word &= ~(0xFFFF'FFFFULL << shift);
        break;
      case 4:
        word = ~std::uint64_t{0} >> take(1) % 64;
        break;
      case 5:
        word = engine::load_bytes<std::uint64_t>(pick());
        break;
      case 6:
        word = (word & ~(0xFFULL << shift)) | take(1) << shift;
        break;
      default:
        word = take(8);
    }
    engine::store_bytes(at, word);
  }
}

void Edits::apply(std::string& file) {
  const std::uint64_t cut = take(1) % 8 == 7 ? take(2) % file.size() : file.size();
  std::vector<std::size_t> offsets(file.size() - sizeof(std::uint64_t) + 1);
  std::iota(offsets.begin(), offsets.end(), 0);
  apply(file, offsets);
  file.resize(cut);
}

}  // namespace shmstream::test
