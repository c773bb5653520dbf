#include "engine/log/cursor.h"

#include <algorithm>

#include "engine/log/large_record.h"
#include "engine/log/tombstones.h"

namespace shmstream::engine {

void Cursor::read(Loan& loan, std::size_t max, Position until) {
  const PinScope scope(session_);
  const Glance& glance = session_.glance();
  std::uint32_t slots = 0;
  drained_ = 0;
  while (loan.size() < max && position_ < until && !loan.satisfied()) {
    Position stop = until;
    if (mode_ != Mode::raw && position_ < std::max(glance.head(), glance.deleted_end()))
        [[unlikely]] {
      if (!pass_removed(loan, stop)) return;
      if (position_ >= stop) continue;
    }
    const std::size_t first = loan.size();
    const std::size_t most = std::min<std::uint64_t>(max - first, stop - position_);
    if (!enter()) [[unlikely]] {
      if (session_.region().durable() && !read_from_disk(loan, most)) return;
      seek(position_ + (loan.size() - first));
      if (loan.size() != first) continue;
      if (position_ >= session_.read(bounds_root).head)
        session_.region().damaged("a segment is missing");
      if (mode_ == Mode::raw) return;
      continue;
    }
    // A run that arrives during the wait is passed on at once, with no look for another.
    const bool waits = lingers_ && first == 0 && view_.slot(place_.slot).empty();
    if (waits && !linger()) return;
    if (waits && view_.slot(place_.slot).is_run() && place_.slot < view_.capacity()) {
      decode(loan, loan.room(most), place_.slot + 1);
      loan.secure(view_, first);
      return;
    }
    const std::uint32_t first_slot = place_.slot;
    // It reads what was there when it began: following the producer would take its lines from it.
    const std::span<Entry> out = loan.room(most);
    const std::uint32_t runs = view_.count_runs(
        first_slot,
        static_cast<std::uint32_t>(std::min<std::size_t>(out.size(), Slot::max_entries)));
    const bool more = decode(loan, out, runs) || runs - first_slot >= out.size();
    slots += place_.slot - first_slot;
    loan.secure(view_, first);
    if (!more && place_.slot >= view_.capacity() && view_.slot(place_.slot).is_run()) [[unlikely]]
      session_.region().damaged("a segment has a run in place of its seal");
    if (!more && (view_.slot(place_.slot).is_run() ? !loan.empty() : !cross_seal())) {
      drained_ = slots;
      return;
    }
  }
}

bool Cursor::read_from_disk(Loan& loan, std::size_t most) {
  try {
    session_.archive().read(session_, position_, most, loan);
    return true;
  } catch (const Error&) {
    // A follower gets the entries before the failure first. Its next read meets the failure again.
    if (mode_ != Mode::follow || loan.empty()) throw;
    return false;
  }
}

bool Cursor::pass_removed(Loan& loan, Position& stop) {
  const auto [stretch, trimmed_to] = session_.transact([&](Transaction& tx) {
    return std::pair{stretch_at(tx, position_), tx.get(bounds_root).trimmed_to};
  });
  if (stretch.live) {
    stop = std::min(stop, stretch.end);
    return true;
  }
  const bool gap = mode_ == Mode::follow && position_ < trimmed_to;
  if (gap && !loan.empty()) return false;
  if (gap) loan.missed += trimmed_to - position_;
  seek(stretch.end);
  stop = position_;
  return !gap;
}

inline bool Cursor::enter() { return (placed_ && session_.pin(view_.segment())) || place(); }

bool Cursor::place() {
  placed_ = false;
  const bool nearby =
      view_ && position_ >= view_.segment().first && session_.pin(view_.segment()) &&
      position_ <
          view_.tail_after(view_.count_runs(std::min(place_.slot, view_.capacity()))).position;
  if (!nearby) {
    place_.slot = 0;
    view_ = session_.pin_chosen(
        [&](Transaction& tx, const Log& log) { return log.segment_at(tx, position_); });
    if (!view_) return false;
  }
  const auto index = static_cast<std::uint32_t>(
      std::min<std::uint64_t>(position_ - view_.segment().first, Slot::max_entries + 1));
  // A search can stop at an empty slot that a run of no entries then fills; decode() passes it.
  place_.slot = view_.slot_of(index);
  place_ = {place_.slot, index, 0, 0};
  const std::uint32_t before = view_.entries_in(place_.slot);
  if (before != index) {
    const Slot run = view_.slot(place_.slot);
    if (!run.is_run() || before > index) session_.region().damaged("a cursor lies beyond the log");
    place_.offset = run.offset();
    for (std::uint32_t skipped = before; skipped < index; ++skipped) {
      place_.offset +=
          static_cast<std::uint32_t>(RecordHeader::stride(view_.record(place_.offset).body_size()));
    }
  }
  placed_ = true;
  return true;
}

bool Cursor::cross_seal() {
  const Slot last = view_.slot(place_.slot);
  if (last.empty()) return false;
  if (last.is_run()) return true;
  const std::uint64_t sealed = view_.segment().number;
  view_ = {};
  return !place() || view_.segment().number != sealed;
}

// Most streams append records of one size, one after another. Guessing that the next record is like
// this one takes the header's load off the path from each record to the next, and checks it for
// free.
[[gnu::always_inline]] inline Entry* Cursor::decode_alike(Entry* entry, const Entry* full,
                                                          std::uint32_t runs, Place& place) const {
  constexpr std::uint32_t prefetch_distance = 1024;
  const SegmentView& view = view_;
  const RecordHeader header = view.record(place.offset);
  const auto stride = static_cast<std::uint32_t>(RecordHeader::stride(header.body_size()));
  const std::byte* const start = view.at(0);
  const std::byte* body = view.at(place.offset);
  const std::byte* const last_possible = view.at(view.size() - header.body_size());
  // Lines beyond the last run are still the producer's, and fetching them would stall it.
  const std::byte* const fetch_limit = view.at(view.slot(runs - 1).offset());
  const Position first = view.segment().first;
  Slot run = view.slot(place.slot);
  std::uint32_t index = place.index;
  std::uint32_t slot = place.slot;
  Id id = view.last_id(run);
  id.seq -= run.end() - index;
  const std::uint32_t alone_until = slot + run.successors();
  for (;;) {
    __builtin_prefetch(std::min(body + prefetch_distance, fetch_limit));
    ++id.seq;
    Access::set(*entry++, id, first + index++, body, header);
    body += stride;
    if (index == run.end()) {
      ++slot;
      run = run.successor(static_cast<std::uint32_t>(body - start));
      if (entry == full || slot == runs || slot > alone_until ||
          view.slot(slot).bits() != run.bits()) {
        place = {slot, index, 0, static_cast<std::uint32_t>(body - start)};
        return entry;
      }
    }
    if (entry == full || body > last_possible || RecordHeader::before(body).bits != header.bits) {
      place = {slot, index, static_cast<std::uint32_t>(body - start), 0};
      return entry;
    }
  }
}

bool Cursor::decode(Loan& loan, std::span<Entry> out, std::uint32_t runs) {
  Place place = place_;
  Entry* entry = out.data();
  const Entry* full = entry + out.size();
  while (entry != full && place.slot < runs) {
    const Slot run = view_.slot(place.slot);
    if (!run.is_run() || run.end() < place.index)
      session_.region().damaged("a segment's slots are out of order");
    if (run.end() == place.index) {
      place = {place.slot + 1, place.index, 0, 0};
      continue;
    }
    if (place.offset == 0) place.offset = run.offset();
    if (RecordHeader header = view_.record(place.offset); header.is(RecordHeader::large))
        [[unlikely]] {
      const std::byte* body = gather(session_, view_, place.offset, header, loan);
      if (body == nullptr) {
        // The next enter() finds that the segment has left.
        full = entry;
        break;
      }
      Access::set(*entry, view_.last_id(run), view_.segment().first + place.index, body, header);
      place = {place.slot + 1, place.index + 1, 0, 0};
      full = ++entry;
    } else {
      entry = decode_alike(entry, full, runs, place);
    }
  }
  loan.added(entry - out.data());
  position_ = view_.segment().first + place.index;
  place_ = place;
  return entry == full;
}

inline bool Cursor::linger() const {
  constexpr int turns = 64;

  const std::atomic<std::uint64_t>& slot = view_.slot_word(place_.slot);
  const auto fetch_record = [&](std::uint32_t offset) {
    __builtin_prefetch(view_.at(offset) - RecordHeader::bytes);
    __builtin_prefetch(view_.at(offset) - RecordHeader::bytes + shm::cache_line);
  };
  for (int turn = 0; turn < turns; ++turn) {
    // The record then arrives with its slot, not a cache miss after it.
    fetch_record(place_.guess);
    if (const Slot seen{slot.load(std::memory_order_relaxed)}; !seen.empty()) {
      fetch_record(seen.offset());
      return true;
    }
    shm::relax();
  }
  return false;
}

}  // namespace shmstream::engine
