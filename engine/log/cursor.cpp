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
    const std::uint32_t first_slot = slot_;
    const bool more = decode(loan, loan.room(most));
    slots += slot_ - first_slot;
    loan.secure(view_, first);
    if (!more && !cross_seal()) {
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
      position_ < view_.tail_after(view_.count_runs(std::min(slot_, view_.capacity()))).position;
  if (!nearby) {
    slot_ = 0;
    view_ = session_.pin_chosen(
        [&](Transaction& tx, const Log& log) { return log.segment_at(tx, position_); });
    if (!view_) return false;
  }
  const auto index = static_cast<std::uint32_t>(
      std::min<std::uint64_t>(position_ - view_.segment().first, Slot::max_entries + 1));
  // A search can stop at an empty slot that a run of no entries then fills; decode() passes it.
  slot_ = view_.slot_of(index);
  offset_ = guess_ = 0;
  const std::uint32_t before = view_.entries_in(slot_);
  if (before != index) {
    const Slot run = view_.slot(slot_);
    if (!run.is_run() || before > index) session_.region().damaged("a cursor lies beyond the log");
    offset_ = run.offset();
    for (std::uint32_t skipped = before; skipped < index; ++skipped) {
      offset_ +=
          static_cast<std::uint32_t>(RecordHeader::stride(view_.record(offset_).body_size()));
    }
  }
  placed_ = true;
  return true;
}

bool Cursor::cross_seal() {
  const Slot last = view_.slot(slot_);
  if (last.empty()) return false;
  if (last.is_run()) return true;
  const std::uint64_t sealed = view_.segment().number;
  view_ = {};
  return !place() || view_.segment().number != sealed;
}

bool Cursor::decode(Loan& loan, std::span<Entry> out) {
  constexpr std::uint32_t prefetch_distance = 1024;
  // Locals, because the stores to the entries might alias members.
  const SegmentView view = view_;
  const Position first = view.segment().first;
  auto index = static_cast<std::uint32_t>(position_ - first);
  std::uint32_t slot = slot_;
  std::uint32_t offset = offset_;
  std::uint32_t guess = guess_;
  Entry* entry = out.data();
  Entry* full = entry + out.size();
  bool more = true;
  while (entry != full) {
    const Slot run = view.slot(slot);
    if (!run.is_run()) {
      more = false;
      break;
    }
    const std::uint32_t end = run.end();
    if (end < index || slot == view.capacity()) [[unlikely]] {
      session_.region().damaged("a segment's slots are out of order");
    }
    Id id = view.last_id(run);
    id.seq -= end - index;
    if (offset == 0) offset = run.offset();
    for (; index != end && entry != full; ++index, ++entry) {
      RecordHeader header = view.record(offset);
      const std::byte* body = view.at(offset);
      const auto stride = static_cast<std::uint32_t>(RecordHeader::stride(header.body_size()));
      if (end - index > 16) __builtin_prefetch(body + prefetch_distance);
      if (header.is(RecordHeader::large)) [[unlikely]] {
        body = gather(session_.region(), view, offset, header, loan);
        full = entry + 1;
      }
      ++id.seq;
      Access::set(*entry, id, first + index, body, header);
      offset += stride;
    }
    if (index == end) {
      ++slot;
      guess = std::exchange(offset, 0);
    }
  }
  loan.added(entry - out.data());
  position_ = first + index;
  slot_ = slot;
  offset_ = offset;
  guess_ = guess;
  return more;
}

bool Cursor::poll() {
  const PinScope scope(session_);
  if (!enter()) return true;
  if (view_.slot(slot_).empty()) {
    // The record then arrives with its slot, not a cache miss after it.
    __builtin_prefetch(view_.at(guess_) - RecordHeader::bytes);
    __builtin_prefetch(view_.at(guess_) + shm::cache_line - RecordHeader::bytes);
    return false;
  }
  return cross_seal();
}

}  // namespace shmstream::engine
