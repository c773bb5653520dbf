#include "engine/log/segment_cursor.h"

#include <algorithm>

#include "engine/log/large_record.h"

namespace shmstream::engine {
namespace {

std::uint32_t stride_of(RecordHeader header) {
  return static_cast<std::uint32_t>(RecordHeader::stride(header.body_size()));
}

}  // namespace

SegmentCursor::SegmentCursor(const SegmentView& view, Position position, std::uint32_t slot)
    : view_(view), slot_(slot), index_(index_of(view, position)) {
  // A search can stop at a run of no entries, or at a slot that one then fills; decode() passes it.
  const std::uint32_t before = view.entries_in(slot_);
  if (before == index_) return;
  const Slot run = view.slot(slot_);
  if (!run.is_run() || before > index_ || slot_ == view.capacity())
    view.damaged("a cursor lies beyond the log");
  skip_into(run, index_ - before);
}

void SegmentCursor::skip_into(Slot run, std::uint32_t count) {
  within_run_ = true;
  offset_ = run.offset();
  if (run.alike()) {
    // The next run probably follows on. If so, the record's cache miss need not wait for this one.
    const std::uint32_t size = std::max(run.end() - (index_ - count), 1U);
    const std::uint32_t guess = offset_ + (view_.slot(slot_ + 1).offset() - offset_) / size * count;
    fetch_record(guess);
    const std::uint64_t bytes = std::uint64_t{count} * stride_of(view_.record(offset_));
    offset_ += static_cast<std::uint32_t>(std::min<std::uint64_t>(bytes, view_.size()));
  } else {
    for (; count != 0; --count) offset_ += stride_of(view_.record(offset_));
  }
}

inline void SegmentCursor::fetch_record(std::uint32_t offset) const {
  const std::byte* header = view_.at(std::min(offset, view_.size())) - RecordHeader::bytes;
  __builtin_prefetch(header);
  __builtin_prefetch(header + shm::cache_line);
}

Slot SegmentCursor::next() const {
  const Slot found = view_.slot(slot_);
  if (found.is_run() && slot_ >= view_.capacity()) [[unlikely]] {
    view_.damaged("a segment has a run in place of its seal");
  }
  return found;
}

[[gnu::always_inline]] inline std::uint32_t SegmentCursor::decode_series(Loan& loan, Slot run,
                                                                         RecordHeader header,
                                                                         std::uint32_t most,
                                                                         std::uint32_t runs) {
  const std::uint64_t start = offset_;
  const std::uint64_t stride = stride_of(header);
  const std::uint64_t last_offset = view_.size() - header.body_size();
  const std::uint32_t left_in_run = run.end() - index_;
  Id id = view_.last_id(run);
  id.seq -= left_in_run - 1;

  std::uint32_t count = run.alike() ? left_in_run : 1;
  while (count < std::min(left_in_run, most) && start + count * stride <= last_offset &&
         RecordHeader::before(view_.at(0) + start + count * stride).bits == header.bits) {
    ++count;
  }
  // The slots alone say which of the next runs carry the series on.
  std::uint32_t slot = slot_;
  const std::uint32_t last_end = run.end() + run.successors();
  for (run = run.marked(true); count >= left_in_run && count < most && slot + 1 < runs; ++slot) {
    const Slot next = view_.slot(slot + 1);
    const std::uint32_t more = next.end() - run.end();
    if (more - 1 >= last_end - run.end() || next != run.successor(start + count * stride, more))
      break;
    count += more;
    run = next;
  }
  count = std::min(count, most);
  if (start + (count - 1) * stride > last_offset) view_.damaged("a run overflows its segment");

  loan.list().add(Access::entry(id, position(), view_.at(offset_), header), count,
                  static_cast<std::uint32_t>(stride));
  index_ += count;
  offset_ += static_cast<std::uint32_t>(count * stride);
  within_run_ = index_ != run.end();
  slot_ = within_run_ ? slot : slot + 1;
  return count;
}

bool SegmentCursor::decode(const Session& session, Loan& loan, std::size_t most,
                           std::uint32_t runs) {
  constexpr std::uint32_t ahead = 4096;
  // Lines beyond the last run are still the producer's, and fetching them would stall it.
  const std::uint32_t written = runs > slot_ + 1 ? view_.slot(runs - 1).offset() : 0;
  auto left = static_cast<std::uint32_t>(std::min<std::size_t>(most, Slot::max_entries + 1));
  while (left != 0 && slot_ < runs) {
    const Slot run = view_.slot(slot_);
    if (!run.is_run() || run.end() < index_) view_.damaged("a segment's slots are out of order");
    if (run.end() == index_) {
      ++slot_;
      continue;
    }
    if (!within_run_) offset_ = run.offset();
    if (offset_ + ahead < written) __builtin_prefetch(view_.at(offset_ + ahead), 0, 2);
    RecordHeader header = view_.record(offset_);
    if (!header.is(RecordHeader::large)) [[likely]] {
      left -= decode_series(loan, run, header, left, runs);
      continue;
    }
    // With no body the segment has left, which the next pin will find.
    if (const std::byte* body = gather(session, view_, offset_, header, loan)) {
      loan.list().add(Access::entry(view_.last_id(run), position(), body, header));
      ++slot_;
      ++index_;
      within_run_ = false;
    }
    return true;
  }
  return left == 0;
}

bool SegmentCursor::linger() const {
  constexpr int turns = 64;
  for (int turn = 0; turn < turns; ++turn) {
    // The record then arrives with its slot, not a cache miss after it.
    fetch_record(offset_);
    if (const Slot seen{view_.slot_word(slot_).load(std::memory_order_relaxed)}; !seen.empty()) {
      fetch_record(seen.offset());
      return true;
    }
    shm::relax();
  }
  return false;
}

}  // namespace shmstream::engine
