#pragma once

#include <cstddef>
#include <cstdint>

#include "engine/log/loan.h"
#include "engine/log/session.h"

namespace shmstream::engine {

/// Reads the log in order, from disk and from memory alike. Between calls it holds nothing.
class Cursor {
 public:
  enum class Mode : std::uint8_t {
    follow,  ///< Live entries. A gap ends the read, and is counted in the loan by the next.
    browse,  ///< Live entries, passing gaps in silence.
    raw,     ///< Trimmed and deleted entries too, as long as they are stored.
  };

  Cursor(Session& session, Mode mode, Position position = {})
      : session_(session), mode_(mode), position_(position) {}

  [[nodiscard]] Position position() const { return position_; }
  /// `position` is not above the tail.
  void seek(Position position) {
    if (position != position_) placed_ = false;
    position_ = position;
  }

  /// Adds entries below `until` to the loan, until it has `max` or is satisfied.
  void read(Loan& loan, std::size_t max, Position until = Position::end_of_time);

  [[nodiscard]] std::uint64_t segment_number() const { return view_.segment().number; }

  /// Has a read of a long backlog leave the newest few kilobytes for the next. A reader's hardware
  /// prefetch runs ahead of it, and would take the lines that the producer is about to write.
  void set_keeping_back(bool keeps_back) { keeps_back_ = keeps_back; }
  /// Has a read that finds nothing spin for about a microsecond, with everything else made ready.
  void set_lingering(bool lingers) { lingers_ = lingers; }

  /// How many slots the last read passed, if it went on to the end of the log. Else zero.
  [[nodiscard]] std::uint32_t slots_drained() const { return drained_; }

  /// Whether the last read drained the log, and found entries that were appended one by one.
  [[nodiscard]] bool outpaces_producers() const { return drained_ != 0 && !batched_; }

 private:
  /// Where the position is, within its segment.
  struct Place {
    std::uint32_t slot = 0;
    std::uint32_t index = 0;
    /// Of the next record, in the middle of a run. Else zero.
    std::uint32_t offset = 0;
    /// Where the next run will probably be.
    std::uint32_t guess = 0;
  };

  /// Moves past what is not live, and lowers `stop` to where that next begins. False at a gap.
  bool pass_removed(Loan& loan, Position& stop);
  /// Secures the entries from `first` on, just decoded, or takes them back if they have been
  /// trimmed.
  bool keep(Loan& loan, std::size_t first);
  bool read_from_disk(Loan& loan, std::size_t most);
  /// Pins the segment that holds the position. False if that has left memory.
  bool enter();
  bool place();
  /// How many of the last `runs` to leave alone.
  [[nodiscard]] std::uint32_t runs_to_keep_back(std::uint32_t runs) const;
  /// False if the slot stays empty.
  [[nodiscard]] bool linger() const;
  /// Moves from a seal to the next segment. False if there is none yet.
  bool cross_seal();
  /// Decodes entries from the first `runs` slots of the pinned segment. False if it took them all.
  bool decode(Loan& loan, std::span<Entry> out, std::uint32_t runs);
  /// Decodes the record at `place`, and those after it that are alike. Returns the next free entry.
  Entry* decode_alike(Entry* entry, const Entry* full, std::uint32_t runs, Place& place) const;

  Session& session_;
  Mode mode_;
  bool placed_ = false;
  bool lingers_ = false;
  bool batched_ = false;
  bool keeps_back_ = false;
  Position position_;
  SegmentView view_;
  Place place_;
  std::uint32_t drained_ = 0;
};

}  // namespace shmstream::engine
