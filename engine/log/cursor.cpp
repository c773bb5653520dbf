#include "engine/log/cursor.h"

#include <algorithm>

#include "engine/log/tombstones.h"

namespace shmstream::engine {

void Cursor::seek(Id id) {
  const PinScope scope(session_);
  const Session::Located located = session_.locate_pinned(id);
  position_ = located.found.position;
  placed_ = false;
  if (!located.view) return;
  segment_ = SegmentCursor(located.view, position_, located.slot);
  placed_ = true;
}

void Cursor::read(Loan& loan, std::size_t max, Position until) {
  const PinScope scope(session_);
  const Glance& glance = session_.glance();
  slots_passed_ = 0;
  drained_ = false;
  while (loan.size() < max && position_ < until && !loan.satisfied()) {
    Position stop = until;
    if (mode_ != Mode::raw && position_ < std::max(glance.head(), glance.deleted_end()))
        [[unlikely]] {
      if (!pass_removed(loan, stop)) return;
      if (position_ >= stop) continue;
    }
    const std::size_t most = std::min<std::uint64_t>(max - loan.size(), stop - position_);
    if (!(enter() ? read_from_memory(loan, most) : read_from_disk(loan, most))) return;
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

inline bool Cursor::enter() {
  return (placed_ && session_.pin(segment_.view().segment())) || place();
}

bool Cursor::place() {
  SegmentView view = segment_.view();
  const bool nearby = view && position_ >= view.segment().first && session_.pin(view.segment()) &&
                      position_ < view.tail_after(view.count_runs(segment_.slot())).position;
  if (!nearby) {
    view = session_.pin_chosen([&](Transaction&, const SegmentTable& segments) {
      return segments.holding(position_, session_.last_chosen());
    });
  }
  placed_ = false;
  segment_ = view ? SegmentCursor(view, position_) : SegmentCursor();
  return placed_ = static_cast<bool>(view);
}

bool Cursor::read_from_disk(Loan& loan, std::size_t most) {
  const std::size_t first = loan.size();
  try {
    if (session_.region().durable()) session_.archive().read(session_, position_, most, loan);
  } catch (const Error&) {
    // A follower gets the entries before the failure first. Its next read meets the failure again.
    if (mode_ != Mode::follow || loan.empty()) throw;
    return false;
  }
  seek(position_ + (loan.size() - first));
  if (loan.size() != first) return true;
  if (position_ >= session_.read(bounds_root).head) {
    session_.region().damaged("a segment is missing");
  }
  return mode_ != Mode::raw;
}

inline bool Cursor::read_from_memory(Loan& loan, std::size_t most) {
  if (lingers_ && loan.empty() && segment_.next().empty()) return read_what_comes(loan, most);
  // It reads what was there when it began: following the producer would take its lines from it.
  const std::size_t first = loan.size();
  const std::uint32_t first_slot = segment_.slot();
  const std::uint32_t runs = segment_.view().count_runs(
      first_slot, static_cast<std::uint32_t>(std::min<std::size_t>(most, Slot::max_entries)));
  const bool more = segment_.decode(session_, loan, most, runs - runs_to_keep_back(runs)) ||
                    runs - first_slot >= most;
  slots_passed_ += segment_.slot() - first_slot;
  if (!keep(loan, first) || more) return true;
  const Slot next = segment_.next();
  drained_ = next.empty() || (next.is_run() ? !loan.empty() : !cross_seal());
  return !drained_;
}

// A run that arrives during the wait is passed on at once, with no look for another.
inline bool Cursor::read_what_comes(Loan& loan, std::size_t most) {
  if (!segment_.linger()) return false;
  if (!segment_.next().is_run()) return true;
  segment_.decode(session_, loan, most, segment_.slot() + 1);
  return !keep(loan, 0);
}

inline bool Cursor::keep(Loan& loan, std::size_t first) {
  const Position start = std::exchange(position_, segment_.position());
  // A reader that was stopped in the middle of its read must not resume with what is long trimmed.
  if (mode_ != Mode::raw && start < session_.glance().head()) [[unlikely]] {
    loan.truncate(first);
    seek(start);
    return false;
  }
  loan.secure(segment_.view(), first);
  return true;
}

std::uint32_t Cursor::runs_to_keep_back(std::uint32_t runs) const {
  constexpr std::uint32_t margin = 4096;
  const SegmentView& view = segment_.view();
  if (!keeps_back_ || runs < segment_.slot() + 2 || !view.slot(runs).empty()) return 0;
  const std::uint32_t run_bytes = view.slot(runs - 1).offset() - view.slot(runs - 2).offset();
  return std::min(margin / std::max(run_bytes, 8U) + 1, (runs - segment_.slot()) / 2);
}

bool Cursor::cross_seal() {
  const std::uint64_t sealed = segment_number();
  segment_ = {};
  return !place() || segment_number() != sealed;
}

}  // namespace shmstream::engine
