#pragma once

// The segments that are in memory. They are numbered in order and leave in order, so each has a
// fixed record, in a ring with one for every block:
//
//   oldest ... | in the radix index | first_unindexed ... | searched directly | ... newest
//
// A segment joins the index only once it has stayed a while. So where consumers keep up, opening
// and releasing one allocates nothing and changes no tree.

#include <cstdint>
#include <optional>

#include "engine/log/state.h"
#include "engine/region/region.h"

namespace shmstream::engine {

/// Lasts for one run of a transaction.
class SegmentTable {
 public:
  SegmentTable(Transaction& tx, const Region& region);

  [[nodiscard]] std::uint64_t oldest() const { return oldest_; }
  [[nodiscard]] std::uint64_t newest() const { return newest_; }
  [[nodiscard]] Segment at(std::uint64_t number) const;
  [[nodiscard]] Segment current() const { return at(newest_); }

  /// The latest that starts at or below `position`. It is quickest if that is number `guess` or the
  /// next.
  [[nodiscard]] std::optional<Segment> holding(Position position, std::uint64_t guess = 0) const;
  /// The latest that was opened with a top ID at or below `id`.
  [[nodiscard]] std::optional<Segment> opened_by(Id id) const;

  /// Makes the next segment the current one.
  void add(const Segment& next);
  /// Takes the oldest away, which is not the current one.
  Segment remove_oldest();

  /// Counts the index. Segments that have yet to join it count as leaves.
  [[nodiscard]] shm::radix::Census census() const;
  /// Checks that a search finds each segment.
  void audit() const;

 private:
  [[nodiscard]] Ref<Segment> record_of(std::uint64_t number) const {
    return segment_record(number, size_);
  }
  /// Of segments with the same key the index takes the latest, as the others are empty.
  [[nodiscard]] bool is_indexable(std::uint64_t number) const {
    return at(number).top_before != at(number + 1).top_before;
  }
  /// The latest from number `low` on for which `reached` holds. It does for `low`.
  template <class Reached>
  Segment bisect(std::uint64_t low, Reached&& reached) const;

  Transaction& tx_;
  std::uint32_t size_;
  std::uint64_t oldest_;
  std::uint64_t newest_;
};

}  // namespace shmstream::engine
