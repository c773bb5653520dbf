#pragma once

// A segment's block. One whose slots and count of bytes carved are zero is an empty segment.
//
//   | BlockHead (one line) | slots, capacity + 1 | data: the producers' chunks of records |
//
// 1. [append] A slot changes once, by a swap from empty: to a run of records, or to the seal. That
//    swap is the append. Slots fill in order, because a producer swaps one only after it has seen
//    all those before it filled.
// 2. A run's records are written before its swap and never again. Their IDs are consecutive.
// 3. A run of no records raises the top ID and nothing else.
// 4. In a run that is marked alike, every record has the header of the one that its producer
//    appended just before. So a reader need not look at them to know where they lie.
// 5. The slot at `capacity` only ever takes the seal.

#include <shmstream/id.h>

#include <algorithm>
#include <atomic>
#include <cstddef>
#include <cstdint>

namespace shmstream::engine {

struct BlockHead {
  /// The bytes of the data area that producers have taken.
  std::atomic<std::uint32_t> carved;
  /// Where the bytes that its last wipe left alone begin. Zero in a block that has never been used.
  std::atomic<std::uint32_t> dirty_from;

  static BlockHead& of(std::byte* block) { return *reinterpret_cast<BlockHead*>(block); }
};

/// | last ID (28) | alike (1) | form (2) | offset of the first record, in eights (17) | end (16) |
class Slot {
 public:
  static constexpr std::uint32_t max_entries = 0xFFFF;

  /// How the run's last ID is stored, relative to the segment's base ID.
  enum class Form : std::uint8_t {
    none,    ///< Empty, or the seal.
    dense,   ///< 12 bits of milliseconds and 16 of sequence.
    sparse,  ///< 24 and 4.
    wide,    ///< The offset of the whole ID, in the data.
  };

  constexpr Slot() = default;
  constexpr explicit Slot(std::uint64_t bits) : bits_(bits) {}
  constexpr Slot(std::uint32_t end, std::uint32_t offset, Form form, std::uint64_t id)
      : bits_(end | std::uint64_t{offset} / 8 << 16U | static_cast<std::uint64_t>(form) << 33U |
              id << id_shift) {}

  static constexpr Slot seal() { return Slot{1}; }

  /// A run whose last ID fits in the slot, or else an empty slot.
  static constexpr Slot narrow(std::uint32_t end, std::uint32_t offset, Id id, Id base) {
    const std::uint64_t ms = id.ms - base.ms;
    const std::uint64_t seq = id.seq - (ms == 0 ? base.seq : 0);
    if (id.ms < base.ms) return {};
    if ((ms >> 12U | seq >> 16U) == 0) return {end, offset, Form::dense, ms << 16U | seq};
    if ((ms >> 24U | seq >> 4U) == 0) return {end, offset, Form::sparse, ms << 4U | seq};
    return {};
  }

  [[nodiscard]] constexpr Id narrow_id(Id base) const {
    const unsigned seq_bits = form() == Form::dense ? 16 : 4;
    const std::uint64_t ms = id_bits() >> seq_bits;
    return {base.ms + ms, (id_bits() - (ms << seq_bits)) + (ms == 0 ? base.seq : 0)};
  }

  [[nodiscard]] constexpr Slot marked(bool alike) const {
    return Slot{(bits_ & ~alike_bit) | (alike ? alike_bit : 0)};
  }

  /// The run of `count` records at `offset` that has the next IDs, and how many of those the slot's
  /// fields can count up to. It is marked as this one is.
  [[nodiscard]] constexpr Slot successor(std::uint64_t offset, std::uint64_t count = 1) const {
    constexpr std::uint64_t offset_field = std::uint64_t{0x1FFFF} << 16U;
    return Slot{(bits_ & ~offset_field) + (offset << 13U) + (count << id_shift) + count};
  }
  [[nodiscard]] constexpr std::uint32_t successors() const {
    if (form() == Form::wide) return 0;
    const std::uint32_t seq_mask = form() == Form::dense ? 0xFFFF : 0xF;
    return std::min(max_entries - end(), ~id_bits() & seq_mask);
  }

  [[nodiscard]] constexpr std::uint64_t bits() const { return bits_; }
  friend constexpr bool operator==(Slot, Slot) = default;
  [[nodiscard]] constexpr bool empty() const { return bits_ == 0; }
  [[nodiscard]] constexpr bool is_run() const { return form() != Form::none; }
  [[nodiscard]] constexpr bool alike() const { return (bits_ & alike_bit) != 0; }
  [[nodiscard]] constexpr Form form() const { return static_cast<Form>(bits_ >> 33U & 3U); }
  /// The segment's entries up to and including this run.
  [[nodiscard]] constexpr std::uint32_t end() const { return bits_ & max_entries; }
  [[nodiscard]] constexpr std::uint32_t offset() const { return (bits_ >> 16U & 0x1FFFFU) * 8; }
  [[nodiscard]] constexpr std::uint32_t id_bits() const {
    return static_cast<std::uint32_t>(bits_ >> id_shift);
  }

 private:
  static constexpr std::uint64_t alike_bit = std::uint64_t{1} << 35U;
  static constexpr unsigned id_shift = 36;

  std::uint64_t bits_ = 0;
};

}  // namespace shmstream::engine
