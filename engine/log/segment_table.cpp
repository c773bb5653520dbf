#include "engine/log/segment_table.h"

#include <algorithm>

namespace shmstream::engine {
namespace {

constexpr std::uint64_t most_unindexed = 16;
constexpr std::string_view broken_table = "its table of segments is out of order";

}  // namespace

SegmentTable::SegmentTable(Transaction& tx, const Region& region)
    : tx_(tx),
      size_(region.geometry().block_count),
      oldest_(tx.get(bounds_root).oldest_segment),
      newest_(tx.get(log_root).newest_segment) {
  tx.require(newest_ - oldest_ < size_, broken_table);
}

Segment SegmentTable::at(std::uint64_t number) const {
  const Segment segment = tx_.get(record_of(number));
  tx_.require(segment.number == number && number - oldest_ <= newest_ - oldest_, broken_table);
  return segment;
}

template <class Reached>
Segment SegmentTable::bisect(std::uint64_t low, Reached&& reached) const {
  for (std::uint64_t high = newest_; low < high;) {
    const std::uint64_t middle = high - (high - low) / 2;
    if (reached(at(middle))) {
      low = middle;
    } else {
      high = middle - 1;
    }
  }
  return at(low);
}

std::optional<Segment> SegmentTable::holding(Position position, std::uint64_t guess) const {
  if (position < tx_.get(log_root).resident_first) return std::nullopt;
  const auto reached = [&](const Segment& segment) { return segment.first <= position; };
  if (guess - oldest_ > newest_ - oldest_ || !reached(at(guess))) return bisect(oldest_, reached);
  for (const std::uint64_t number : {guess, guess + 1}) {
    if (number == newest_ || !reached(at(number + 1))) return at(number);
  }
  return bisect(guess + 2, reached);
}

std::optional<Segment> SegmentTable::opened_by(Id id) const {
  const Log log = tx_.get(log_root);
  const auto reached = [&](const Segment& segment) { return segment.top_before <= id; };
  if (reached(at(log.first_unindexed))) return bisect(log.first_unindexed, reached);
  const Ref<Segment> indexed = log.index.floor(tx_, to_key(id));
  if (!indexed) return std::nullopt;
  return at(tx_.get(indexed).number);
}

void SegmentTable::add(const Segment& next) {
  Log& log = tx_.edit(log_root);
  tx_.edit(record_of(next.number)) = next;
  log.newest_segment = newest_ = next.number;
  log.oldest_end =
      newest_ == oldest_ ? Position::end_of_time : std::min(log.oldest_end, next.first);
  if (newest_ == oldest_) log.resident_first = next.first;
  // An index that the heap has no room for costs only speed. Two at a time let it catch up.
  for (int step = 0; step < 2 && newest_ - log.first_unindexed >= most_unindexed; ++step) {
    if (!tx_.can_spare(1)) return;
    if (is_indexable(log.first_unindexed)) log.index.insert(tx_, record_of(log.first_unindexed));
    ++log.first_unindexed;
  }
}

Segment SegmentTable::remove_oldest() {
  Log& log = tx_.edit(log_root);
  const Segment leaving = at(oldest_);
  if (log.first_unindexed == oldest_) {
    ++log.first_unindexed;
  } else if (is_indexable(oldest_)) {
    log.index.erase(tx_, record_of(oldest_));
  }
  tx_.edit(bounds_root).oldest_segment = ++oldest_;  // [pin]
  log.resident_first = at(oldest_).first;
  log.oldest_end = oldest_ == newest_ ? Position::end_of_time : at(oldest_ + 1).first;
  return leaving;
}

shm::radix::Census SegmentTable::census() const {
  const Log log = tx_.get(log_root);
  shm::radix::Census census = log.index.census(tx_);
  census.leaves += newest_ + 1 - log.first_unindexed;
  return census;
}

void SegmentTable::audit() const {
  for (std::uint64_t number = oldest_; number <= newest_; ++number) {
    const Segment segment = at(number);
    const auto finds = [&](const std::optional<Segment>& found) {
      return found && found->number >= number;
    };
    tx_.require(finds(holding(segment.first, number)) && finds(opened_by(segment.top_before)),
                "its index of segments has a hole");
  }
}

}  // namespace shmstream::engine
