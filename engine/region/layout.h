#pragma once

// The region's file:
//
//   | Header | seats | journals | heap | blocks of the log |
//
// Every offset follows from the two sizes in the Charter, so none is read from shared memory.

#include <shmstream/error.h>
#include <shmstream/options.h>

#include <array>
#include <atomic>
#include <cstdint>
#include <string_view>

#include "shm/heap.h"
#include "shm/turnstile.h"

namespace shmstream::engine {

/// Any change to a shared struct, or to what one means, raises this.
inline constexpr std::uint32_t region_version = 1;
inline constexpr std::array<char, 12> region_magic{'s', 'h', 'm', 's', 't',
                                                   'r', 'e', 'a', 'm', '\n'};

/// The settings that are fixed when a stream is created.
struct Settings {
  std::uint64_t memory;
  std::uint64_t state_memory;
  std::uint32_t mode;
  /// Or `any_group`.
  std::uint32_t owner_group;
  Storage storage;
  Retain retain;
  std::array<std::uint8_t, 6> unused;

  static constexpr std::uint32_t any_group = ~std::uint32_t{0};
};

/// Written before the file gets its name, and never again.
struct Charter {
  std::array<char, 12> magic;
  std::uint32_t version;
  Settings settings;
  /// The stream's own. A region that was rebuilt for a state too large for them has more memory.
  Settings chosen;
  /// Random. The data directory's marker names the one region that may write to it.
  std::uint64_t instance;
  /// The instance whose data this region was rebuilt from, or zero.
  std::uint64_t predecessor;
  /// The fingerprint of the files that it was rebuilt from, or zero.
  std::uint64_t source;
  /// Random, and the same in every instance of the stream. Every block on disk carries it.
  std::uint64_t identity;
  /// A hash of the kernel's boot ID.
  std::uint64_t boot;
  std::array<char, 2048> data_path;
  std::uint64_t checksum;

  [[nodiscard]] std::uint64_t compute_checksum() const;
};

/// Whether the region has got its data directory. It is decided once.
enum class Binding : std::uint32_t { undecided, made, refused };

/// Words that pass between the checkpointer and those who wait for it.
struct CheckpointControl {
  /// Wakes the role's holder.
  shm::Signal request;
  /// Wakes the standbys, when the role is given up.
  shm::Signal vacancy;
  std::atomic<Binding> binding;
  /// Someone is waiting for the mark to reach this position.
  std::atomic<std::uint64_t> wanted;
  /// Counts sync() calls.
  std::atomic<std::uint64_t> tickets;
  /// IDs may be generated up to this millisecond: recovery starts above it.
  std::atomic<std::uint64_t> id_ceiling;
  /// Set by recovery: no ID is generated below this millisecond.
  std::atomic<std::uint64_t> id_floor;
  /// Set by recovery: the entries below this position are from an earlier region.
  std::atomic<std::uint64_t> recovered_to;
  /// How many of the log's blocks the disk has no room for.
  std::atomic<std::uint32_t> disk_shortage;
  std::atomic<std::uint32_t> io_method;
  /// The holder's sign of progress, and its wall-clock time for display.
  alignas(shm::cache_line) std::atomic<std::uint64_t> beats;
  std::atomic<std::uint64_t> last_round_ms;
  /// Counts the rounds that failed.
  std::atomic<std::uint64_t> failures;
  /// Counts the failures that could not be published in the heap, and gives the latest one's kind.
  std::atomic<std::uint64_t> breakdowns;
  std::atomic<Errc> breakdown;
  /// Count the blocks of large records. The difference has yet to take its place on disk.
  std::atomic<std::uint64_t> large_blocks_taken;
  std::atomic<std::uint64_t> large_blocks_written;
  /// The directory_identity() of the data directory's parent, as the region's builder saw it.
  std::atomic<std::uint64_t> data_parent;
  /// Of the marker that the region first took. It is set before the binding is made.
  std::atomic<std::uint64_t> marker_inode;
};

struct Header {
  Charter charter;
  /// Notified after an append or an event.
  alignas(shm::cache_line) shm::Turnstile appended;
  /// Notified when blocks may have come free.
  alignas(shm::cache_line) shm::Signal room;
  /// Notified when the checkpointer has published something, and after an event.
  alignas(shm::cache_line) shm::Signal durable;
  alignas(shm::cache_line) std::atomic<std::uint64_t> presences;
  std::atomic<std::uint32_t> seats_used;
  /// 1 once every page has been reserved.
  std::atomic<std::uint32_t> prefaulted;
  /// When a consumer last looked for dead members, in wall-clock milliseconds.
  alignas(shm::cache_line) std::atomic<std::uint64_t> probed_ms;
  alignas(shm::cache_line) CheckpointControl checkpoint;
  shm::HeapControl heap;
};

inline constexpr std::size_t header_bytes = 2 * shm::page;
static_assert(sizeof(Settings) == 32 && sizeof(Charter) == 2176 && sizeof(Header) == 7168);

struct Geometry {
  static constexpr std::uint32_t min_blocks = 128;
  static constexpr std::uint32_t max_block_size = 1U << 20U;

  /// Throws Errc::invalid_argument, about the stream `name`, for sizes that cannot work.
  Geometry(std::string_view name, const Settings& settings);

  std::uint64_t seats = header_bytes;
  std::uint64_t journals = 0;
  std::uint64_t heap = 0;
  std::uint64_t blocks = 0;
  std::uint32_t journal_count = 0;
  std::uint32_t record_count = 0;
  std::uint32_t fixed_records = 0;
  std::uint32_t block_count = 0;
  std::uint32_t block_size = 0;
};

/// The heap's fixed records.
enum class Root : std::uint32_t {
  bounds = shm::Heap::first_root,
  log,
  history,
  pool,
  limits,
  events,
  dedup,
  groups,
  mark,
  files,
  /// The first of the table of segments, which has one for each block.
  segments
};

template <class T>
constexpr shm::Ref<T> root(Root which) {
  return {static_cast<std::uint32_t>(which)};
}

}  // namespace shmstream::engine
