#pragma once

#include <shmstream/id.h>
#include <shmstream/options.h>

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

namespace shmstream {

/// A process that has handles on the stream.
struct ProcessInfo {
  /// As that process sees it: in a container it means nothing outside.
  std::uint32_t pid = 0;
  std::uint32_t producers = 0;
  std::uint32_t readers = 0;
  std::uint32_t consumers = 0;
  /// Segments that its batches, reservations and calls in progress keep from reuse.
  std::uint32_t pins = 0;
  bool checkpointer = false;
};

struct DurabilityInfo {
  /// Every entry up to this ID survives power loss.
  Id mark;
  /// Entries above the mark.
  std::uint64_t behind = 0;
  std::uint64_t disk_bytes = 0;
  std::uint64_t files = 0;
  /// The stream's own folder, as its creator named it.
  std::string path;
  /// Whether this process found that folder.
  bool reachable = false;
  /// Whether a live process holds the checkpointer's role. It may be stopped.
  bool checkpointer = false;
  /// When the role's holder last finished a round.
  std::optional<Time> last_round;
  /// How the latest holder wrote.
  std::optional<IoMethod> io;
  /// The checkpointer's current failure, or empty.
  std::string error;
};

struct DedupInfo {
  std::uint64_t producers = 0;   ///< Producer names now remembered.
  std::uint64_t keys = 0;        ///< Keys now remembered.
  std::uint64_t added = 0;       ///< Idempotent appends that ever landed.
  std::uint64_t duplicates = 0;  ///< Repeats that were ever turned away.
};

struct StreamInfo {
  std::string name;
  /// The region's file.
  std::string path;
  Storage storage = Storage::durable;
  Retain retain = Retain::all;
  Limits limits;

  std::uint64_t length = 0;
  std::uint64_t entries_added = 0;
  /// The first live entry's ID, or 0-0.
  Id first_id;
  /// The highest ID ever used, whether or not that entry is still there.
  Id top_id;
  Id max_deleted_id;
  std::uint64_t groups = 0;
  DedupInfo dedup;

  /// The ceiling, and how much of it the file system has given so far.
  std::uint64_t memory = 0;
  std::uint64_t memory_reserved = 0;
  /// The log's share, and how much of that holds entries or is pinned.
  std::uint64_t log_memory = 0;
  std::uint64_t log_memory_used = 0;
  std::uint64_t state_memory = 0;
  std::uint64_t state_memory_used = 0;
  std::uint64_t segment_size = 0;
  std::uint64_t max_entry_size = 0;
  /// In stored bytes: each entry's size and 4, rounded up to 8.
  std::uint64_t max_atomic_batch = 0;
  /// The radix index: its leaves (segments and files) and its inner nodes.
  std::uint64_t index_keys = 0;
  std::uint64_t index_nodes = 0;

  /// Why the log cannot take another segment, with the remedy. Empty while it can.
  std::string full_because;
  /// Set for a durable stream.
  std::optional<DurabilityInfo> durability;
};

struct GroupSettings {
  /// A Consumer's entry that stays pending this long goes to another read. Zero: never.
  Millis redeliver_after{0};
  /// An entry that has failed this many deliveries moves to the dead-letter stream. Zero: never.
  std::uint32_t max_deliveries = 10;

  friend bool operator==(const GroupSettings&, const GroupSettings&) = default;
};

struct GroupInfo {
  std::string name;
  GroupSettings settings;
  std::uint64_t consumers = 0;
  std::uint64_t pending = 0;
  /// The pending rows that have no owner.
  std::uint64_t nacked = 0;
  Id last_delivered_id;
  /// How many of the entries ever added lie at or before the cursor.
  std::uint64_t entries_read = 0;
  /// The exact number of live entries after the cursor.
  std::uint64_t lag = 0;
  /// Totals since the group was made.
  std::uint64_t missed = 0;
  std::uint64_t redelivered = 0;
  std::uint64_t dead_lettered = 0;
  /// The longest that an owned row has been idle.
  std::optional<Millis> oldest_idle;
  /// The lowest pending ID.
  std::optional<Id> first_pending_id;
};

struct ConsumerInfo {
  enum class Tie : std::uint8_t {
    none,   ///< Named through the Redis-style calls, or closed.
    alive,  ///< A Consumer in a live process. It may be stopped.
    dead,   ///< A Consumer whose process died.
  };

  std::string name;
  std::uint64_t pending = 0;
  /// The last attempt to read or claim, and the last that made an entry pending.
  Time seen;
  std::optional<Time> active;
  Tie tie = Tie::none;
  std::uint32_t pid = 0;
};

/// What verify() found wrong, or what repair() set aside.
struct Problem {
  std::string message;
  /// The data file at fault, or empty for the region.
  std::string file;
  /// The entries affected have IDs above `after` and up to `through`.
  Id after;
  Id through;
  std::uint64_t entries = 0;
};

struct Report {
  std::uint64_t entries_checked = 0;
  std::vector<Problem> problems;
};

}  // namespace shmstream
