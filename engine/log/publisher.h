#pragma once

// The lock-free append: write privately, then publish with one compare-and-swap.
//
// 1. A publisher carves a private chunk from the current segment and writes its records there.
//    Nobody else knows of them, so it may stop or die at this point without delaying anyone.
// 2. It derives the ID from the slot before the first empty one, and swaps that slot (slot.h). On
//    failure it catches up with the log and derives the ID again.
// 3. If it meets the seal, it helps to roll over and writes its records again in the new segment.
// 4. It pins the segment from claim() on. A chunk is good for as long as the segment is in service.

#include <shmstream/producer.h>

#include <cstddef>
#include <cstdint>
#include <optional>

#include "engine/log/line_claimer.h"
#include "engine/log/session.h"

namespace shmstream::engine {

/// The records of one swap.
struct RunShape {
  std::uint32_t bytes;
  std::uint32_t count;
  /// The header that they all have.
  std::uint32_t header = mixed;

  static constexpr std::uint32_t mixed = ~std::uint32_t{0};
  static RunShape of_one(RecordHeader header) {
    return {static_cast<std::uint32_t>(RecordHeader::stride(header.body_size())), 1, header.bits};
  }
};

class Publisher {
 public:
  explicit Publisher(Session& session)
      : session_(session), appended_(session.region().header().appended) {}

  /// Forgets the segment and the chunk, as a forked child must.
  void reset() {
    chunk_ = chunk_end_ = repeat_until_ = 0;
    view_ = {};
    process_ = {};
  }

  /// Pins the current segment and returns where to write the first record's body. Null if there is
  /// no room by the deadline.
  std::byte* claim(RunShape run, NewId how, shm::Deadline& deadline) {
    if (chunk_end_ - chunk_ < run.bytes + slack || !session_.pin(view_.segment())) [[unlikely]] {
      if (!refill(run, how, deadline)) return nullptr;
    }
    return view_.at(chunk_ + RecordHeader::bytes);
  }

  /// Publishes what was written since claim(), and returns the last ID. Returns nothing if the
  /// segment was sealed, or if `may_swap()`, which is asked before each attempt, says no.
  template <class MaySwap>
  [[gnu::always_inline]] std::optional<Id> publish(RunShape run, NewId how, MaySwap&& may_swap) {
    for (;;) {
      if (slot_ == view_.capacity() || last_run_.end() + run.count > Slot::max_entries)
          [[unlikely]] {
        give_up_segment();
        return std::nullopt;
      }
      interrupt();
      if (!may_swap()) return std::nullopt;
      const Id id =
          how.kind == NewId::Kind::generated ? generate(run.count) : choose(how, run.count);
      const std::uint32_t offset = chunk_ + RecordHeader::bytes;
      std::uint32_t used = run.bytes;
      Slot slot = Slot::narrow(last_run_.end() + run.count, offset, id, view_.base());
      if (slot.empty()) [[unlikely]] {
        store_bytes(view_.at(chunk_ + used), id);
        slot = Slot(last_run_.end() + run.count, offset, Slot::Form::wide, chunk_ + used);
        used += sizeof id;
      }
      slot = slot.marked(run.header == last_header_ && run.header != RunShape::mixed);
      const Slot seen = swap(slot_, slot);
      if (seen.empty()) [[likely]] {
        advance(slot, used, run.header);
        announce();
        top_ = id;
        if (how.kind == NewId::Kind::generated) allow_repeats();
        return id;
      }
      if (!catch_up(seen)) return std::nullopt;
    }
  }

  /// claim() and publish() for records of one header with generated IDs, when nothing has changed
  /// since this publisher's last append: not the millisecond, the chunk or the end of the log. That
  /// is nearly every append of a busy stream, and takes no call and no loop. `write(body)` may give
  /// up. On success top() is the last ID.
  template <class Write>
  [[gnu::always_inline]] bool repeat(RunShape run, Write&& write) {
    const std::uint32_t offset = chunk_ + RecordHeader::bytes;
    const std::uint32_t slot = slot_;
    if (slot + run.count > repeat_until_ || chunk_end_ - chunk_ < run.bytes || process_.forked())
        [[unlikely]] {
      return false;
    }
    if (!write(view_.at(offset))) return false;
    const Slot next = last_run_.successor(offset, run.count).marked(run.header == last_header_);
    if (!clock_.unchanged() || !swap(slot, next).empty()) [[unlikely]] {
      return false;
    }
    advance(next, run.bytes, run.header);
    top_.seq += run.count;
    if (run.count != 1) limit_repeats();
    return true;
  }

  /// Word by word: one wide load would have to wait for the store that has just raised it.
  [[nodiscard]] Id top() const { return {top_.ms, top_.seq}; }
  /// Makes repeat() fail until the next publish().
  void interrupt() { repeat_until_ = 0; }
  /// After an append: wakes the readers that sleep.
  void announce() const { appended_.notify(); }
  [[nodiscard]] bool has_sleepers() const { return appended_.has_sleepers(); }

  [[nodiscard]] const LineClaimer& lines() const { return lines_; }
  [[nodiscard]] const SegmentView& view() const { return view_; }
  /// The slot that the next swap will try.
  [[nodiscard]] std::uint32_t slot() const { return slot_; }

 private:
  /// Kept free after the records, for a wide ID.
  static constexpr std::uint32_t slack = sizeof(Id);

  static constexpr std::uint32_t slots_ahead = 48;

  Id generate(std::uint32_t count) {
    const std::uint64_t now = clock_.now_ms();
    if (now <= top_.ms && top_.ms == cleared_ms_ && top_.seq < Id::max_part - count) [[likely]] {
      return {top_.ms, top_.seq + count};
    }
    return generate_in_new_millisecond(now, count);
  }

  /// Returns what the slot held: nothing, if the swap was made.
  [[gnu::always_inline]] Slot swap(std::uint32_t index, Slot run) const {
    std::uint64_t seen = 0;
    view_.slot_word(index).compare_exchange_strong(seen, run.bits(),
                                                   std::memory_order_seq_cst);  // [append]
    return Slot{seen};
  }

  [[gnu::always_inline]] void advance(Slot run, std::uint32_t bytes, std::uint32_t header) {
    last_header_ = header;
    chunk_ += bytes;
    last_run_ = run;
    shm::prefetch_for_write(&view_.slot_word(++slot_) + slots_ahead);
  }

  Id generate_in_new_millisecond(std::uint64_t now, std::uint32_t count);
  [[nodiscard]] Id choose(NewId how, std::uint32_t count) const;
  bool refill(RunShape run, NewId how, shm::Deadline& deadline);
  void allow_repeats();
  void limit_repeats() {
    repeat_until_ = std::min(slot_ + last_run_.successors(), view_.capacity());
  }
  void enter_current();
  void give_up_segment() {
    chunk_end_ = chunk_;
    sealed_ = true;
    interrupt();
    session_.seat().unpin(Session::anchor_pin);
  }
  bool carve(std::uint32_t least);
  /// Moves past the runs that others have published, starting with `seen`. False at the seal.
  bool catch_up(Slot seen);
  void move_to(std::uint32_t slot);

  Session& session_;

  shm::ForkMark process_;
  /// Read only as an ID is generated, so that repeat() can go by it.
  shm::WallClock clock_;
  shm::Turnstile& appended_;
  /// The offset of the chunk's next header, and its end.
  std::uint32_t chunk_ = 0;
  std::uint32_t chunk_end_ = 0;
  /// The first slot not known to be filled.
  std::uint32_t slot_ = 0;
  /// repeat() may fill the slots below this. Unless it is zero, the anchor pin is on the segment.
  std::uint32_t repeat_until_ = 0;
  /// The slot before slot_, and its last ID.
  Slot last_run_;
  Id top_;
  /// That of the last run that this publisher appended.
  std::uint32_t last_header_ = RunShape::mixed;
  /// A millisecond that lies between the floor and the ceiling of generated IDs.
  std::uint64_t cleared_ms_ = Id::max_part;
  SegmentView view_;
  bool sealed_ = false;
  std::uint32_t swaps_ = 0;
  std::uint32_t chunk_size_ = 0;
  std::uint32_t carved_here_ = 0;
  std::uint64_t collided_at_ = 0;
  LineClaimer lines_;
};

}  // namespace shmstream::engine
