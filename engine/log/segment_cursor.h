#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>

#include "engine/log/loan.h"
#include "engine/log/segment_view.h"

namespace shmstream::engine {

/// A place in one segment, and the decoding of what follows it. Its user holds the pin.
class SegmentCursor {
 public:
  SegmentCursor() = default;
  /// At `position`, which is in the segment or at its end.
  SegmentCursor(const SegmentView& view, Position position)
      : SegmentCursor(view, position, view.slot_of(index_of(view, position))) {}
  /// The same, where its slot is known.
  SegmentCursor(const SegmentView& view, Position position, std::uint32_t slot);

  [[nodiscard]] const SegmentView& view() const { return view_; }
  [[nodiscard]] Position position() const { return view_.segment().first + index_; }
  /// The slot of the next entry, and what it holds now.
  [[nodiscard]] std::uint32_t slot() const { return slot_; }
  [[nodiscard]] Slot next() const;

  /// Adds up to `most` entries from the first `runs` slots. Says whether it stopped short of those
  /// slots' end: for `most`, or at a large record, which is always the last that it adds.
  bool decode(const Session& session, Loan& loan, std::size_t most, std::uint32_t runs);

  /// Spins for about a microsecond, until the next slot is filled. False if it stays empty.
  [[nodiscard]] bool linger() const;

 private:
  static std::uint32_t index_of(const SegmentView& view, Position position) {
    return static_cast<std::uint32_t>(
        std::min<std::uint64_t>(position - view.segment().first, Slot::max_entries + 1));
  }

  /// Adds the next record, which is in `run`, and those after it that are alike. Returns how many.
  std::uint32_t decode_series(Loan& loan, Slot run, RecordHeader header, std::uint32_t most,
                              std::uint32_t runs);
  /// Moves from the start of `run` over `count` of its records.
  void skip_into(Slot run, std::uint32_t count);
  /// A hint: `offset` may be anything.
  void fetch_record(std::uint32_t offset) const;

  SegmentView view_;
  std::uint32_t slot_ = 0;
  /// The entries before this place.
  std::uint32_t index_ = 0;
  /// Where the last record ended. That is the next one's offset within a run, and else a guess.
  std::uint32_t offset_ = 0;
  bool within_run_ = false;
};

}  // namespace shmstream::engine
