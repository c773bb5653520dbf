#pragma once

#include <cstddef>
#include <cstdint>

#include "engine/log/loan.h"
#include "engine/log/segment_cursor.h"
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
  /// To the first position at or above both the head and `id`.
  void seek(Id id);

  /// Adds entries below `until` to the loan, until it has `max` or is satisfied.
  void read(Loan& loan, std::size_t max, Position until = Position::end_of_time);

  [[nodiscard]] std::uint64_t segment_number() const { return segment_.view().segment().number; }

  /// Has a read of a long backlog leave the newest few kilobytes for the next. A reader's hardware
  /// prefetch runs ahead of it, and would take the lines that the producer is about to write.
  void set_keeping_back(bool keeps_back) { keeps_back_ = keeps_back; }
  /// Has a read that finds nothing spin for about a microsecond, with everything else made ready.
  void set_lingering(bool lingers) { lingers_ = lingers; }

  /// How many slots the last read passed, if it went on to the end of the log. Else zero.
  [[nodiscard]] std::uint32_t slots_drained() const { return drained_ ? slots_passed_ : 0; }

 private:
  /// Moves past what is not live, and lowers `stop` to where that next begins. False at a gap.
  bool pass_removed(Loan& loan, Position& stop);
  /// Pins the segment that holds the position. False if that has left memory.
  bool enter();
  bool place();

  // These add up to `most` entries, and return whether the read should go on.
  bool read_from_disk(Loan& loan, std::size_t most);
  bool read_from_memory(Loan& loan, std::size_t most);
  bool read_what_comes(Loan& loan, std::size_t most);

  /// Secures the entries from `first` on, just decoded, or takes them back if they are trimmed.
  bool keep(Loan& loan, std::size_t first);
  /// How many of the last `runs` to leave alone.
  [[nodiscard]] std::uint32_t runs_to_keep_back(std::uint32_t runs) const;
  /// Moves from a seal to the next segment. False if there is none yet.
  bool cross_seal();

  Session& session_;
  Mode mode_;
  /// Whether `segment_` is at the position.
  bool placed_ = false;
  bool lingers_ = false;
  bool keeps_back_ = false;
  bool drained_ = false;
  std::uint32_t slots_passed_ = 0;
  Position position_;
  SegmentCursor segment_;
};

}  // namespace shmstream::engine
