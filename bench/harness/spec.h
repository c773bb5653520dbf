#pragma once

#include <shmstream/options.h>
#include <shmstream/reader.h>

#include <chrono>
#include <cstddef>
#include <cstdint>
#include <filesystem>

namespace shmbench {

using Clock = std::chrono::steady_clock;
using Nanos = std::chrono::nanoseconds;
using shmstream::Storage;
using shmstream::Wait;

inline constexpr std::size_t kib = 1024;
inline constexpr std::size_t mib = 1024 * kib;

inline constexpr std::size_t max_producers = 8;
inline constexpr std::size_t max_members = 8;
inline constexpr std::size_t max_groups = 16;

/// The traffic that a system should tune itself for.
enum class Traffic : std::uint8_t {
  flood,      ///< As fast as it goes. A receiver may lag.
  bursts,     ///< Two senders fill up to `burst_bytes`, and only then does the receiver read.
  ping_pong,  ///< One entry in flight, over two lanes.
  paced,      ///< One way, each entry at once.
};

inline constexpr std::size_t burst_bytes = mib;
/// What a burst allows for each entry's framing.
inline constexpr std::size_t burst_framing = 64;

/// Everything that defines a run, whatever the system.
struct Spec {
  Traffic traffic = Traffic::flood;
  /// Each Sender::send() is one batch call, where the system has one.
  bool batch = false;
  bool ack = false;
  Wait wait = Wait::adaptive;
  Storage storage = Storage::memory;

  /// Payload bytes in an entry, over all of its fields.
  std::size_t size = 64;
  /// Zero: raw bytes.
  std::size_t fields = 0;
  std::size_t producers = 1;
  std::size_t members = 1;
  std::size_t groups = 1;
  std::size_t read_max = 1024;
  /// Time the first pass through memory that nobody has touched.
  bool first_lap = false;
  std::uint64_t region = 32 * mib;
  /// How many entries a store holds before it is measured.
  std::uint64_t entries = 0;
  /// Entries a second, for paced traffic.
  std::uint64_t rate = 100'000;

  Nanos warmup = std::chrono::milliseconds{50};
  Nanos duration = std::chrono::milliseconds{200};
  std::filesystem::path data_dir = "/var/tmp";

  [[nodiscard]] std::size_t consumers() const { return groups * members; }
  /// More processes than cores: none is pinned, and one that waits must give way.
  [[nodiscard]] bool crowded() const { return producers + consumers() > 2; }
  [[nodiscard]] bool durable() const { return storage == Storage::durable; }
};

}  // namespace shmbench
