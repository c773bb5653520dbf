#pragma once

// Who takes part in a round, and what they share.

#include <shmstream/shmstream.h>

#include <array>
#include <atomic>
#include <cstdint>
#include <string_view>

#include "tests/chaos/history.h"

namespace chaos {

inline constexpr std::string_view stream_name = "chaos";
inline constexpr std::uint32_t most_per_read = 48;

struct GroupPlan {
  std::string_view name;
  shmstream::GroupSettings settings;
  bool no_ack;
};

inline constexpr std::array<GroupPlan, 3> groups{{
    {"strict", {.max_deliveries = 3}, false},
    {"leased", {.redeliver_after = shmstream::Millis{15}, .max_deliveries = 0}, false},
    {"no-ack", {}, true},
}};

struct Role {
  enum class Job : std::uint8_t { producer, reader, consumer, janitor };

  Job job;
  std::string_view name;
  const GroupPlan* group = nullptr;
};

inline constexpr std::array<Role, 11> roles{{
    {Role::Job::producer, "producer-1"},
    {Role::Job::producer, "producer-2"},
    {Role::Job::producer, "producer-3"},
    {Role::Job::reader, "reader-1"},
    {Role::Job::reader, "reader-2"},
    {Role::Job::consumer, "strict-1", &groups[0]},
    {Role::Job::consumer, "strict-2", &groups[0]},
    {Role::Job::consumer, "leased-1", &groups[1]},
    {Role::Job::consumer, "leased-2", &groups[1]},
    {Role::Job::consumer, "no-ack-1", &groups[2]},
    {Role::Job::janitor, "janitor"},
}};

/// All of it follows from the seed, but for the pace.
struct Plan {
  std::uint64_t seed;
  shmstream::Options options;
  /// Whether the janitor deletes entries, which makes some of the counts inexact.
  bool erases;
  /// The workers all run for this percentage of each tenth of a second, and rest together.
  std::uint32_t duty;
};

enum class Phase : std::uint32_t {
  storm,  ///< Work and faults.
  calm,   ///< No new fault. The producers finish.
  drain,  ///< No new entry. The others finish.
};

struct Board {
  std::atomic<Phase> phase;
  std::atomic<bool> failed;
  std::array<History, roles.size()> histories;
};

}  // namespace chaos
