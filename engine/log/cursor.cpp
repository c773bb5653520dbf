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
      if (keep(loan, first)) return;
      continue;
    }
    const std::uint32_t first_slot = place_.slot;
    // It reads what was there when it began: following the producer would take its lines from it.
    const std::span<Entry> out = loan.room(most);
    const std::uint32_t runs = view_.count_runs(
        first_slot,
        static_cast<std::uint32_t>(std::min<std::size_t>(out.size(), Slot::max_entries)));
    const bool more =
        decode(loan, out, runs - runs_to_keep_back(runs)) || runs - first_slot >= out.size();
    slots += place_.slot - first_slot;
    if (!keep(loan, first)) continue;
    if (!more && place_.slot >= view_.capacity() && view_.slot(place_.slot).is_run()) [[unlikely]]
      session_.region().damaged("a segment has a run in place of its seal");
    if (!more && (view_.slot(place_.slot).is_run() ? !loan.empty() : !cross_seal())) {
      drained_ = slots;
      batched_ = view_ && view_.batched(place_.slot);
      return;
    }
  }
}

inline bool Cursor::keep(Loan& loan, std::size_t first) {
  const Position start = position_ - (loan.size() - first);
  // A reader that was stopped in the middle of its read must not resume with what is long trimmed.
  if (mode_ != Mode::raw && start < session_.glance().head()) [[unlikely]] {
    loan.truncate(first);
    seek(start);
    return false;
  }
  loan.secure(view_, first);
  return true;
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
    // If the records are alike, their cache misses are all under way before the walk needs them.
    const std::size_t stride = RecordHeader::stride(view_.record(place_.offset).body_size());
    for (std::size_t ahead = 1; ahead <= std::min(index - before, 128U); ++ahead) {
      __builtin_prefetch(view_.at(place_.offset) + ahead * stride - RecordHeader::bytes);
    }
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
  constexpr std::uint32_t prefetch_distance = 4096;
  const SegmentView& view = view_;

  const RecordHeader header = view.record(place.offset);
  const auto stride = static_cast<std::uint32_t>(RecordHeader::stride(header.body_size()));
  const std::byte* const start = view.at(0);
  const std::byte* body = view.at(place.offset);

  // Lines beyond the last run are still the producer's, and fetching them would stall it.
  const std::byte* const fetch_limit =
      view.at(std::max(view.slot(runs - 1).offset(), prefetch_distance) - prefetch_distance);
  const Position first = view.segment().first;
  Slot run = view.slot(place.slot);
  Position position = first + place.index;
  Id id = view.last_id(run);
  id.seq -= run.end() - place.index;
  // No more records than fit in the segment, which bounds every access below.
  if (const std::uint32_t room = view.size() - header.body_size() - place.offset;
      room < std::uint64_t{stride} * (full - entry)) {
    full = entry + std::min<std::ptrdiff_t>(room / stride + 1, full - entry);
  }
  const auto emit = [&]() __attribute__((always_inline)) {
    if (body < fetch_limit) __builtin_prefetch(body + prefetch_distance, 0, 2);
    ++id.seq;
    Access::set(*entry++, id, std::exchange(position, position + 1), body, header);
    body += stride;
  };
  const auto alike = [&] { return RecordHeader::before(body).bits == header.bits; };
  const auto stop_at = [&](std::uint32_t slot, bool within_run) {
    const auto offset = static_cast<std::uint32_t>(body - start);
    place = {slot, static_cast<std::uint32_t>(position - first), within_run ? offset : 0, offset};
    return entry;
  };

  const std::uint32_t left_in_run = run.end() - place.index;
  const Entry* const run_end = entry + std::min<std::ptrdiff_t>(left_in_run, full - entry);
  do emit();
  while (entry != run_end && alike());
  if (position != first + run.end()) return stop_at(place.slot, true);

  // Then the runs of one record that follow on.
  std::uint32_t slot = place.slot + 1;
  const auto slots_end = static_cast<std::uint32_t>(std::min<std::uint64_t>(
      {runs, slot + run.successors(), slot + static_cast<std::uint64_t>(full - entry)}));
  for (; slot < slots_end; ++slot) {
    run = run.successor(static_cast<std::uint32_t>(body - start));
    if (view.slot(slot).bits() != run.bits() || !alike()) break;
    emit();
  }
  return stop_at(slot, false);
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

std::uint32_t Cursor::runs_to_keep_back(std::uint32_t runs) const {
  constexpr std::uint32_t margin = 4096;
  if (!keeps_back_ || runs < place_.slot + 2 || !view_.slot(runs).empty()) return 0;
  const std::uint32_t run_bytes = view_.slot(runs - 1).offset() - view_.slot(runs - 2).offset();
  return std::min(margin / std::max(run_bytes, 8U) + 1, (runs - place_.slot) / 2);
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
