#pragma once

#include <shmstream/group.h>

#include <bit>
#include <cstdint>

#include "engine/log/state.h"

namespace shmstream::engine {

struct Member;

/// A delivery time in milliseconds, above a counter that orders the deliveries of one millisecond.
struct Stamp {
  static constexpr unsigned order_bits = 20;
  static constexpr std::uint64_t max_ms = ~std::uint64_t{0} >> order_bits;

  static Stamp at(std::uint64_t ms, std::uint64_t order) {
    return {std::min(ms, max_ms) << order_bits | (order & ((1U << order_bits) - 1))};
  }
  [[nodiscard]] std::uint64_t ms() const { return bits >> order_bits; }
  /// Never negative, whatever the clock has done.
  [[nodiscard]] std::uint64_t idle(std::uint64_t now_ms) const {
    return now_ms - std::min(now_ms, ms());
  }
  friend bool operator==(const Stamp&, const Stamp&) = default;

  std::uint64_t bits = 0;
};

/// Up to 64 pending rows that were delivered together. Bit k of the mask is the row whose ID and
/// position are k before `last` and `position`. An ack clears a bit, and so never needs memory.
struct Run {
  static constexpr std::uint32_t max_rows = 64;
  /// Set in the position of a restored row whose entry does not exist.
  static constexpr std::uint64_t no_entry = std::uint64_t{1} << 63U;

  Id last;
  Position position{};
  std::uint64_t mask = 0;
  /// When it was delivered or, with no owner, when it may be again.
  Stamp stamp;
  Ref<Member> owner;
  std::uint32_t deliveries = 0;

  /// `count` consecutive rows.
  static Run ending_at(Id last, Position position, std::uint32_t count = 1) {
    return {last, position, ~std::uint64_t{0} >> (max_rows - count), {}, {}, 0};
  }

  explicit operator bool() const { return mask != 0; }
  [[nodiscard]] std::uint32_t size() const { return std::popcount(mask); }
  [[nodiscard]] Id first_id() const { return {last.ms, last.seq - reach()}; }
  [[nodiscard]] Id last_id() const { return {last.ms, last.seq - std::countr_zero(mask)}; }
  [[nodiscard]] Position first_position() const {
    return Position{ordinal(position) & ~no_entry} - reach();
  }
  [[nodiscard]] bool well_formed() const {
    return mask != 0 && last.seq >= reach() && ordinal(position) >= reach();
  }
  [[nodiscard]] bool has_entries() const { return (ordinal(position) & no_entry) == 0; }

  // Some of the rows.
  [[nodiscard]] Run from(Id id) const { return only(bits_from(id)); }
  [[nodiscard]] Run before(Id id) const { return only(~bits_from(id)); }
  [[nodiscard]] Run through(Id id) const { return id >= last ? *this : before(id.next()); }
  [[nodiscard]] Run after(Id id) const { return only(~through(id).mask); }
  [[nodiscard]] Run before(Position end) const {
    return end > position ? *this : only(~low_bits(position - end));
  }
  [[nodiscard]] Run first(std::uint64_t count) const {
    Run head = *this;
    for (std::uint64_t extra = size(); extra > count; --extra) head.mask &= head.mask - 1;
    return head;
  }

  /// The same rows, with `last` lowered to the last of them.
  [[nodiscard]] Run tight() const {
    Run run = *this;
    const int gone = std::countr_zero(mask) % max_rows;
    run.last.seq -= gone;
    run.position = position - gone;
    run.mask >>= gone;
    return run;
  }

  /// The same rows, with `last` raised as far as it can go.
  [[nodiscard]] Run loose() const {
    Run run = *this;
    const auto room = std::min<std::uint64_t>(max_rows - 1 - reach(), Id::max_part - last.seq);
    run.last.seq += room;
    run.position = position + room;
    run.mask <<= room;
    return run;
  }

  /// Whether one run could hold these rows and those of `later`, if they were near enough.
  [[nodiscard]] bool in_step(const Run& later) const {
    return owner == later.owner && deliveries == later.deliveries && last.ms == later.last.ms &&
           later.position - position == later.last.seq - last.seq;
  }

  /// Calls `visit(id, position)` for each row in order.
  template <class Visit>
  void each(Visit&& visit) const {
    for (Run rest = *this; rest; rest.mask ^= std::uint64_t{1} << rest.reach()) {
      visit(rest.first_id(), rest.first_position());
    }
  }

  [[nodiscard]] std::uint32_t deliveries_plus_one() const {
    return deliveries + (deliveries != fatal_deliveries ? 1 : 0);
  }

  [[nodiscard]] shm::Key id_key() const { return to_key(last); }
  [[nodiscard]] shm::Key time_key() const { return shm::make_key(stamp.bits, ordinal(position)); }

 private:
  /// How far the first row lies before `last`.
  [[nodiscard]] std::uint32_t reach() const { return 63 - std::countl_zero(mask | 1U); }
  /// Bits 0 to `top`.
  static std::uint64_t low_bits(std::uint64_t top) {
    return top >= 63 ? ~std::uint64_t{0} : (std::uint64_t{2} << top) - 1;
  }
  [[nodiscard]] std::uint64_t bits_from(Id id) const {
    return id > last ? 0 : low_bits(id.ms == last.ms ? last.seq - id.seq : max_rows);
  }
  [[nodiscard]] Run only(std::uint64_t bits) const {
    Run run = *this;
    run.mask &= bits;
    return run;
  }
};

static_assert(sizeof(Run) == shm::record_bytes);

using RunsById = shm::RadixTree<Run, &Run::id_key>;
using RunsByTime = shm::RadixTree<Run, &Run::time_key>;

}  // namespace shmstream::engine
