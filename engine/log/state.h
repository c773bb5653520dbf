#pragma once

// What the heap holds about the log. Along the positions:
//
//   0 ... trimmed_to ... head ... (live entries and tombstones) ... tail
//                    resident_first <= mark <= tail, in a durable stream
//
// The tail is not here: only the current segment's slots know it.

#include <shmstream/id.h>

#include <cstddef>
#include <cstdint>
#include <string>

#include "engine/region/layout.h"
#include "engine/region/position.h"
#include "shm/block_pool.h"
#include "shm/directory.h"
#include "shm/radix_tree.h"

namespace shmstream::engine {

using shm::Ref;
using shm::Transaction;

/// Never changes. slot.h shows the block that it describes.
struct Segment {
  std::uint64_t number : 48;
  std::uint64_t slot_capacity : 16;
  Position first;
  /// The stream's top ID when the segment was opened.
  Id top_before;
  /// Slots hold their IDs relative to this.
  std::uint64_t base_ms;
  std::uint32_t block_index;
  Ref<shm::Block> block;

  [[nodiscard]] shm::Key id_key() const { return to_key(top_before); }
};

/// Deleted positions, from `begin` up to `end`. No two touch, and all lie above the head.
struct Tombstone {
  Position begin;
  Position end;

  [[nodiscard]] shm::Key key() const { return ordinal(end); }
};

enum class Fate : std::uint64_t { open, removed, orphaned };

/// Its first four words are read outside transactions, on the hot paths.
struct Bounds {
  /// The number of the oldest segment in memory. Segments leave in order.
  std::uint64_t oldest_segment;
  Position head;
  /// No position at or above this was ever deleted.
  Position deleted_end;
  Fate fate;
  /// A reader below this was overtaken. From here to the head there were only deletions.
  Position trimmed_to;
  /// Positions under tombstones.
  std::uint64_t deleted;
};

struct Log {
  /// Where the oldest segment in memory ends, or end_of_time while it is the current one.
  Position oldest_end;
  Position resident_first;
  /// The numbers of the current segment, and of the oldest that the index has yet to take.
  std::uint64_t newest_segment;
  std::uint64_t first_unindexed;
  shm::RadixTree<Segment, &Segment::id_key> index;
  shm::RadixTree<Tombstone, &Tombstone::key> tombstones;
};

/// What Redis reports and nothing else depends on.
struct History {
  Id max_deleted;
  /// entries-added is the tail plus this, modulo 2^64.
  std::uint64_t added_offset;
};

struct StoredLimits {
  std::uint64_t max_len;
  std::uint64_t max_age_ms;
  std::uint64_t max_bytes;
  std::uint64_t flush_interval_ms;
  std::uint32_t dedup_seconds;
  std::uint32_t dedup_keys;

  [[nodiscard]] bool trims() const { return (max_len | max_age_ms | max_bytes) != 0; }
};

/// Counts the changes, other than appends, that a waiting reader must look at.
struct Events {
  std::uint64_t count;
};

/// The durable mark, and the role that raises it.
struct Mark {
  /// Entries below this position are on disk.
  Position position;
  /// The sync() tickets that have been honoured.
  std::uint64_t tickets_done;
  shm::Presence holder;
  /// Rises each time the role is taken. Only the holder of this epoch may publish.
  std::uint32_t epoch;
  /// The holder's current failure, or null.
  Ref<shm::Name> error;
  Id id;

  [[nodiscard]] std::string error_text(Transaction& tx) const {
    return error ? shm::Name::read(tx, error) : "";
  }
};

static_assert(sizeof(Segment) == 48 && sizeof(Bounds) == 48 && sizeof(Log) == 40 &&
              sizeof(Mark) == 48);

inline constexpr auto bounds_root = root<Bounds>(Root::bounds);
inline constexpr auto log_root = root<Log>(Root::log);
inline constexpr auto history_root = root<History>(Root::history);
inline constexpr auto pool_root = root<shm::BlockPool>(Root::pool);
inline constexpr auto limits_root = root<StoredLimits>(Root::limits);
inline constexpr auto events_root = root<Events>(Root::events);
inline constexpr auto mark_root = root<Mark>(Root::mark);

/// The place of a segment in the table, which has one for each block.
constexpr Ref<Segment> segment_record(std::uint64_t number, std::uint32_t block_count) {
  return {root<Segment>(Root::segments).index + static_cast<std::uint32_t>(number % block_count)};
}

/// Single words of that state, read without a transaction.
class Glance {
 public:
  explicit Glance(const shm::Heap& heap) : records_(heap.records.data()) {}

  /// [pin] Whether a segment that the caller has just pinned is still in service.
  [[nodiscard]] bool resident(const Segment& segment) const {
    return oldest_segment() <= segment.number;
  }
  [[nodiscard]] std::uint64_t oldest_segment() const {
    return word(bounds_root, offsetof(Bounds, oldest_segment));
  }
  [[nodiscard]] Position head() const {
    return Position{word(bounds_root, offsetof(Bounds, head))};
  }
  [[nodiscard]] Position deleted_end() const {
    return Position{word(bounds_root, offsetof(Bounds, deleted_end))};
  }
  [[nodiscard]] Fate fate() const { return Fate{word(bounds_root, offsetof(Bounds, fate))}; }
  [[nodiscard]] Position oldest_end() const {
    return Position{word(log_root, offsetof(Log, oldest_end))};
  }
  [[nodiscard]] std::uint64_t events() const { return word(events_root, offsetof(Events, count)); }
  [[nodiscard]] Position mark() const {
    return Position{word(mark_root, offsetof(Mark, position))};
  }

  /// Starts on the cache misses of a roll-over or a release together, not one after another.
  void prefetch_roots() const {
    for (std::uint32_t index = 1; index <= limits_root.index; ++index)
      __builtin_prefetch(&records_[index]);
  }
  void prefetch_to_edit(Ref<Segment> record) const {
    shm::prefetch_for_write(&records_[record.index]);
  }

 private:
  /// A change shows here by the time its transaction returns, or any later one starts.
  template <class T>
  [[nodiscard]] std::uint64_t word(Ref<T> record, std::size_t offset) const {
    return records_[record.index].cells[offset / sizeof(std::uint64_t)].low.load(
        std::memory_order_seq_cst);
  }

  const shm::Record* records_;
};

}  // namespace shmstream::engine
