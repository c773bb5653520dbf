#pragma once

#include <shmstream/group.h>

#include <algorithm>
#include <bit>
#include <cstdint>

#include "engine/log/state.h"

namespace shmstream::engine {

struct Member;

/// A delivery time in milliseconds, above a counter that orders the deliveries of one millisecond.
struct Stamp {
  static constexpr unsigned order_bits = 20;
  static constexpr std::uint64_t max_ms = (~std::uint64_t{0} >> order_bits) - 1;

  static Stamp at(std::uint64_t ms, std::uint64_t order) {
    return {std::min(ms, max_ms) << order_bits | (order & ((1U << order_bits) - 1))};
  }
  /// Later than any that at() makes.
  static constexpr Stamp none() { return {~std::uint64_t{0}}; }

  [[nodiscard]] std::uint64_t ms() const { return bits >> order_bits; }
  [[nodiscard]] std::uint64_t order() const { return bits - (ms() << order_bits); }
  /// Never negative, whatever the clock has done.
  [[nodiscard]] std::uint64_t idle(std::uint64_t now_ms) const {
    return now_ms - std::min(now_ms, ms());
  }
  [[nodiscard]] bool idle_for(Millis least, std::uint64_t now_ms) const {
    return static_cast<std::int64_t>(idle(now_ms)) >= least.count();
  }
  friend auto operator<=>(const Stamp&, const Stamp&) = default;

  std::uint64_t bits = 0;
};

/// A row belongs to a member, or has been released to wait for one.
enum class RowKind : std::uint8_t { owned, released };

/// Up to 64 pending rows that were delivered together. Bit k of the mask is the row whose ID and
/// position are k before `last` and `position`.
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
  /// Someone has begun to move it to the dead letters, and so it may be there already.
  bool moving = false;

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
  [[nodiscard]] RowKind kind() const { return owner ? RowKind::owned : RowKind::released; }
  [[nodiscard]] bool has_entries() const { return (ordinal(position) & no_entry) == 0; }
  /// As in Redis, released rows are idle enough for any claim.
  [[nodiscard]] bool idle_for(Millis least, std::uint64_t now_ms) const {
    return !owner || stamp.idle_for(least, now_ms);
  }

  // Some of the rows.
  [[nodiscard]] Run from(Id id) const { return only(bits_from(id)); }
  [[nodiscard]] Run before(Id id) const { return only(~bits_from(id)); }
  [[nodiscard]] Run through(Id id) const { return id >= last ? *this : before(id.next()); }
  [[nodiscard]] Run after(Id id) const { return only(~through(id).mask); }
  [[nodiscard]] Run before(Position end) const {
    return end > position ? *this : only(~low_bits(position - end));
  }
  /// `some` were taken from this run by these calls.
  [[nodiscard]] Run without(const Run& some) const { return only(~some.mask); }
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

  /// Takes in the rows of `later`, which is tight, if they are alike and near enough.
  bool absorb(const Run& later) {
    const Run mine = tight();
    const std::uint64_t step = later.last.seq - mine.last.seq;
    if (owner != later.owner || deliveries != later.deliveries || moving != later.moving ||
        last.ms != later.last.ms || later.position - mine.position != step ||
        step >= max_rows - mine.reach()) {
      return false;
    }
    last = later.last;
    position = later.position;
    mask = mine.mask << step | later.mask;
    return true;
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

}  // namespace shmstream::engine
