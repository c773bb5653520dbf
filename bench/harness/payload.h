#pragma once

// The entries that every system carries, and the checksum that every receiver takes.

#include <shmstream/producer.h>

#include <cstddef>
#include <cstdint>
#include <cstring>
#include <span>
#include <string>
#include <string_view>
#include <vector>

namespace shmbench {

/// Counts entries and sums their bytes, a vector at a time. The sum does not depend on the order
/// of entries, so the tallies of a group's members add up.
///
/// Keep one in a local variable during a loop: it then stays in registers.
class Tally {
 public:
  [[gnu::always_inline]] void add(std::string_view entry) {
    add_value(entry);
    end_entry();
  }

  /// One field's value. Call end_entry() after the last.
  [[gnu::always_inline]] void add_value(std::string_view value) {
    const char* at = value.data();
    std::size_t left = value.size();
    Lanes sum{};
    for (; left >= 4 * width; left -= 4 * width, at += 4 * width) {
      sum += (load<Lanes>(at) + load<Lanes>(at + width)) +
             (load<Lanes>(at + 2 * width) + load<Lanes>(at + 3 * width));
    }
    if (left != 0) {
      for (; left >= width; left -= width, at += width) sum += load<Lanes>(at);
      if (left != 0) sum += Lanes{tail(at, left), 0};
    }
    sum_ += sum;
  }
  void end_entry() { ++count_; }

  [[nodiscard]] std::uint64_t count() const { return count_; }
  [[nodiscard]] std::uint64_t checksum() const { return sum_[0] + sum_[1]; }

  Tally& operator+=(const Tally& other) {
    sum_ += other.sum_;
    count_ += other.count_;
    return *this;
  }
  [[nodiscard]] Tally times(std::uint64_t factor) const;

  /// Throws unless this tally is the one that was `sent`.
  void expect(const Tally& sent) const;

 private:
  using Lanes [[gnu::vector_size(16)]] = std::uint64_t;
  static constexpr std::size_t width = sizeof(Lanes);

  template <typename Word>
  static Word load(const char* at) {
    Word word;
    std::memcpy(&word, at, sizeof word);
    return word;
  }

  /// 1 to 15 bytes, by loads that may overlap.
  static std::uint64_t tail(const char* at, std::size_t size) {
    if (size >= 8) return load<std::uint64_t>(at) + load<std::uint64_t>(at + size - 8);
    if (size >= 4) return load<std::uint32_t>(at) + load<std::uint32_t>(at + size - 4);
    return std::uint64_t{load<std::uint8_t>(at)} + load<std::uint8_t>(at + size / 2) +
           load<std::uint8_t>(at + size - 1);
  }

  Lanes sum_{};
  std::uint64_t count_ = 0;
};

/// A short cycle of distinct entries, made ahead so that a sender does nothing but send: entry `n`
/// of a run is card `n % cards()`. The cycle's length is odd, so that a stale lap of a ring does
/// not hold the cards that are due.
class Deck {
 public:
  /// The most entries that one call of deal() gives.
  static constexpr std::size_t max_hand = 100;
  /// A card starts with one of these: its index and one.
  using Tag = std::uint32_t;

  Deck(std::size_t size, std::size_t fields);
  Deck(const Deck&) = delete;
  Deck& operator=(const Deck&) = delete;

  [[nodiscard]] std::size_t cards() const { return cards_; }

  [[nodiscard]] std::span<const shmstream::Payload> deal(std::uint64_t first,
                                                         std::size_t count) const {
    return {&payloads_[first % cards_], count};
  }

  /// What a receiver of those entries should end up with.
  [[nodiscard]] Tally tally(std::uint64_t first, std::uint64_t count) const;

 private:
  std::size_t cards_;
  std::string bytes_;
  std::vector<std::string> names_;
  std::vector<shmstream::Field> fields_;
  /// The cycle and then `max_hand` more, so that no hand wraps.
  std::vector<shmstream::Payload> payloads_;
  std::vector<Tally> tallies_;
};

}  // namespace shmbench
