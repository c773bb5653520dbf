#include "harness/payload.h"

#include "harness/failure.h"
#include "harness/spec.h"

#include <algorithm>
#include <memory>
#include <random>

namespace shmbench {

Tally Tally::times(std::uint64_t factor) const {
  Tally product;
  product.sum_ = sum_ * factor;
  product.count_ = count_ * factor;
  return product;
}

void Tally::expect(const Tally& sent) const {
  if (count() != sent.count()) fail("{} entries were sent but {} arrived", sent.count(), count());
  if (checksum() != sent.checksum()) {
    fail("the checksum of {} entries is {:x}, not {:x}", count(), checksum(), sent.checksum());
  }
}

// The deck stays within a level 1 cache where it can, as an entry that was just built would.
Deck::Deck(std::size_t size, std::size_t fields)
    : cards_(std::clamp<std::size_t>(8 * kib / size, 3, 67) | 1U) {
  constexpr std::size_t line = 64;
  const std::size_t stride = (size + line - 1) / line * line;
  bytes_.resize(cards_ * stride + line);
  std::minstd_rand random(static_cast<std::uint32_t>(size));
  std::ranges::generate(bytes_, [&] { return static_cast<char>(random() >> 8U); });
  void* start = bytes_.data();
  std::size_t room = bytes_.size();
  auto* card = static_cast<char*>(std::align(line, cards_ * stride, start, room));

  for (std::size_t field = 0; field < fields; ++field) names_.push_back(fmt::format("f{}", field));
  fields_.reserve(cards_ * fields);
  for (Tag tag = 1; tag <= cards_; ++tag, card += stride) {
    std::memcpy(card, &tag, sizeof tag);
    Tally& sum = tallies_.emplace_back();
    if (fields == 0) {
      sum.add(payloads_.emplace_back(std::string_view{card, size}).bytes());
      continue;
    }
    for (std::size_t field = 0; field < fields; ++field) {
      const std::string_view value{card + size * field / fields,
                                   card + size * (field + 1) / fields};
      fields_.push_back({names_[field], value});
      sum.add_value(value);
    }
    sum.end_entry();
    payloads_.emplace_back(std::span<const shmstream::Field>{fields_}.last(fields));
  }
  payloads_.reserve(cards_ + max_hand);
  for (std::size_t extra = 0; extra < max_hand; ++extra) payloads_.push_back(payloads_[extra]);
}

Tally Deck::tally(std::uint64_t first, std::uint64_t count) const {
  Tally total;
  for (std::size_t step = 0; step < cards_ && step < count; ++step) {
    total += tallies_[(first + step) % cards_].times((count - step + cards_ - 1) / cards_);
  }
  return total;
}

}  // namespace shmbench
