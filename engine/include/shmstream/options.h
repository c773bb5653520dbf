#pragma once

#include <shmstream/export.h>
#include <shmstream/id.h>

#include <chrono>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

namespace shmstream {

enum class Storage : std::uint8_t {
  durable,  ///< Checkpointed to disk: the backlog outgrows memory and survives a reboot.
  memory,   ///< Outlives processes but not the host. No background thread.
};

enum class Retain : std::uint8_t {
  all,       ///< Nothing goes until it is trimmed. With no room, an append waits.
  consumed,  ///< Space is reused once every group is done with it. With no group, none is.
  latest,    ///< The oldest entries are overwritten. Producers never wait for readers.
};

SHMSTREAM_API std::string_view to_string(Storage storage);
SHMSTREAM_API std::string_view to_string(Retain retain);

/// The settings that can change while a stream runs. For the `max_` ones, zero means no limit.
struct Limits {
  std::uint64_t max_len = 0;
  Millis max_age{0};
  /// Applied in whole segments, or for a durable stream in whole files.
  std::uint64_t max_bytes = 0;
  /// The longest that an entry waits before the checkpointer starts to write it.
  Millis flush_interval{10};
  /// How long an idempotent append is remembered, and how many are for each producer name.
  std::chrono::seconds dedup_window{100};
  std::uint32_t dedup_keys = 100;

  friend bool operator==(const Limits&, const Limits&) = default;
};

/// Names some of the Limits. Those left out stay as they are.
struct LimitsChange {
  std::optional<std::uint64_t> max_len{};
  std::optional<Millis> max_age{};
  std::optional<std::uint64_t> max_bytes{};
  std::optional<Millis> flush_interval{};
  std::optional<std::chrono::seconds> dedup_window{};
  std::optional<std::uint32_t> dedup_keys{};
};

/// Where streams live. An empty path means the environment's choice.
struct SHMSTREAM_API Location {
  /// Regions: $SHMSTREAM_DIR, or /dev/shm/shmstream-<uid>.
  std::string dir{};
  /// Durable data: $SHMSTREAM_DATA_DIR, or $XDG_STATE_HOME/shmstream.
  std::string data_dir{};

  /// This location with both paths filled in and made absolute.
  [[nodiscard]] Location resolved() const;
};

enum class Create : std::uint8_t {
  if_missing,
  never,      ///< A missing stream is Errc::not_found.
  exclusive,  ///< An existing stream is Errc::exists.
};

enum class IoMethod : std::uint8_t {
  io_uring,  ///< Where the kernel denies it, `pwrite` runs in its place.
  pwrite,
};

SHMSTREAM_API std::string_view to_string(IoMethod method);

struct Options {
  // Stored with the stream. One that is named and disagrees with it is Errc::mismatch.

  std::optional<Storage> storage{};  ///< Default: durable.
  std::optional<Retain> retain{};    ///< Default: all.
  /// The region's ceiling in bytes, taken as it is first used. Default: 32 MiB.
  std::optional<std::uint64_t> memory{};
  /// The part of `memory` for pending rows, names, deletions and the index. Default: a quarter.
  std::optional<std::uint64_t> state_memory{};
  LimitsChange limits{};

  // For the files of a new stream.

  std::uint32_t mode = 0600;
  /// The Unix group that owns them, by name or number.
  std::string owner_group{};

  // For this open alone.

  Location location{};
  Create create = Create::if_missing;
  /// Takes and maps all of `memory` now, so that no later call faults a page.
  bool prefault = false;
  /// False declines the checkpointer's role: another process must then play it.
  bool checkpoint = true;
  IoMethod io = IoMethod::io_uring;
  /// How long a plain append waits for room before it throws Errc::full.
  Timeout append_timeout = std::chrono::seconds{5};
};

}  // namespace shmstream
