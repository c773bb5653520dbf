#pragma once

// The demo's two measurements. Each runs real processes over the named stream, which must exist.

#include <shmstream/options.h>

#include <chrono>
#include <cstdint>
#include <string>

namespace shmctl {

inline constexpr std::size_t demo_entry_size = 64;

struct DemoStage {
  std::string stream;
  shmstream::Options options;
};

struct DemoLatency {
  std::uint64_t samples = 0;
  std::chrono::nanoseconds median{};
  std::chrono::nanoseconds p99{};
};

/// From just before an append until a consumer in another process has the entry, one at a time.
DemoLatency measure_latency(const DemoStage& stage);

struct DemoFlow {
  std::chrono::nanoseconds elapsed{};
  int killed_pid = 0;
  /// The unacknowledged entries that the killed consumer held.
  std::uint64_t held = 0;
  /// From the kill until the other consumer had the first of them.
  std::chrono::nanoseconds takeover{};
  /// Counted outside the stream, entry by entry.
  std::uint64_t handled_once = 0;
  std::uint64_t handled_again = 0;
  std::uint64_t lost = 0;
};

/// Two producers send `entries` to a group of two consumers, one of which is killed on the way.
DemoFlow measure_flow(const DemoStage& stage, std::uint64_t entries);

}  // namespace shmctl
