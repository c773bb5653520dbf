#pragma once

// The lock-free append: write privately, then publish with one compare-and-swap.
//
// 1. A publisher carves a private chunk from the current segment and writes its records there.
// Nobody
//    else knows of them, so it may stop or die at this point without delaying anyone.
// 2. It derives the ID from the slot before the first empty one, and swaps that slot (slot.h). On
//    failure it catches up with the log and derives the ID again.
// 3. If it meets the seal, it helps to roll over and writes its records again in the new segment.
// 4. It pins the segment from claim() on. A chunk is good for as long as the segment is in service.

#include <shmstream/producer.h>

#include <cstddef>
#include <cstdint>
#include <optional>

#include "engine/log/session.h"

namespace shmstream::engine {

/// The records of one swap.
struct RunShape {
  std::uint32_t bytes;
  std::uint32_t count;
};

class Publisher {
 public:
  explicit Publisher(Session& session)
      : session_(session), appended_(session.region().header().appended) {}

  /// Forgets the segment and the chunk, as a forked child must.
  void reset() { chunk_ = chunk_end_ = 0, view_ = {}; }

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
      if (slot_ == view_.capacity() || entries_ + run.count > Slot::max_entries) [[unlikely]] {
        chunk_end_ = chunk_, sealed_ = true;
        return std::nullopt;
      }
      if (!may_swap()) return std::nullopt;
      const Id id =
          how.kind == NewId::Kind::generated ? generate(run.count) : choose(how, run.count);
      const std::uint32_t offset = chunk_ + RecordHeader::bytes;
      std::uint32_t used = run.bytes;
      Slot slot = Slot::narrow(entries_ + run.count, offset, id, view_.base());
      if (slot.empty()) [[unlikely]] {
        store_bytes(view_.at(chunk_ + used), id);
        slot = Slot(entries_ + run.count, offset, Slot::Form::wide, chunk_ + used);
        used += sizeof id;
      }
      std::uint64_t seen = 0;
      if (view_.slot_word(slot_).compare_exchange_strong(seen, slot.bits(),  // [append]
                                                         std::memory_order_seq_cst)) [[likely]] {
        advance(used, run.count, id);
        return id;
      }
      if (!catch_up(Slot{seen})) return std::nullopt;
    }
  }

  /// Fetches for writing the lines that the next `bytes` will need. Other cores hold them.
  void prefetch(const std::byte* record, std::size_t bytes) const {
    constexpr std::size_t distance = 2048;
    for (std::size_t line = 0; line < std::min(bytes, distance); line += shm::cache_line) {
      shm::prefetch_for_write(record + distance + line);
    }
  }

  [[nodiscard]] const SegmentView& view() const { return view_; }
  /// The slot that the next swap will try.
  [[nodiscard]] std::uint32_t slot() const { return slot_; }

 private:
  /// Kept free after the records, for a wide ID.
  static constexpr std::uint32_t slack = sizeof(Id);

  Id generate(std::uint32_t count) {
    const std::uint64_t now = session_.now_ms();
    if (now <= top_.ms && top_.ms == cleared_ms_ && top_.seq < Id::max_part - count) [[likely]] {
      return {top_.ms, top_.seq + count};
    }
    return generate_in_new_millisecond(now, count);
  }

  void advance(std::uint32_t bytes, std::uint32_t count, Id id) {
    constexpr std::uint32_t slots_ahead = 32;
    chunk_ += bytes;
    entries_ += count;
    top_ = id;
    shm::prefetch_for_write(&view_.slot_word(++slot_ + slots_ahead));
    appended_.notify();
  }

  Id generate_in_new_millisecond(std::uint64_t now, std::uint32_t count);
  [[nodiscard]] Id choose(NewId how, std::uint32_t count) const;
  bool refill(RunShape run, NewId how, shm::Deadline& deadline);
  void enter_current();
  bool carve(std::uint32_t least);
  /// Moves past the runs that others have published, starting with `seen`. False at the seal.
  bool catch_up(Slot seen);
  void move_to(std::uint32_t slot);

  Session& session_;
  shm::Signal& appended_;
  /// The offset of the chunk's next header, and its end.
  std::uint32_t chunk_ = 0;
  std::uint32_t chunk_end_ = 0;
  /// The first slot not known to be filled, and the entries and top ID before it.
  std::uint32_t slot_ = 0;
  std::uint32_t entries_ = 0;
  Id top_;
  /// A millisecond that lies between the floor and the ceiling of generated IDs.
  std::uint64_t cleared_ms_ = Id::max_part;
  SegmentView view_;
  bool sealed_ = false;
  std::uint32_t chunk_size_ = 0;
  std::uint32_t carved_here_ = 0;
  std::uint64_t collided_at_ = 0;
};

}  // namespace shmstream::engine
