#pragma once

#include <chrono>
#include <cstddef>
#include <cstdint>
#include <functional>
#include <limits>
#include <map>
#include <string>
#include <string_view>
#include <vector>

#include "tools/commands/keyspace.h"
#include "tools/commands/table.h"

namespace shmctl::commands {

using Clock = std::chrono::steady_clock;

struct CommandStatistics {
  std::uint64_t calls = 0;
  /// Refused before they ran, and ended in an error.
  std::uint64_t rejected = 0;
  std::uint64_t failed = 0;
  /// A sample of the calls, and the time that those took.
  std::uint64_t timed_calls = 0;
  Clock::duration time{};
};

/// What INFO counts and CONFIG RESETSTAT clears.
struct Statistics {
  /// In the order of table().
  std::vector<CommandStatistics> commands{table().size()};
  /// Error replies by their code.
  std::map<std::string, std::uint64_t> errors;
};

/// What all sessions share: a Redis server without its connections. One thread uses it.
struct Instance {
  explicit Instance(const shmstream::Options& options)
      : keys(options), append_timeout(options.append_timeout) {}

  Keyspace keys;
  /// How long a command waits for room in a full stream.
  shmstream::Timeout append_timeout;
  /// What AUTH must give, or empty.
  std::string password;
  std::size_t max_request = std::numeric_limits<std::size_t>::max();
  std::size_t max_reply = std::numeric_limits<std::size_t>::max();
  /// `MAXLEN ~` removes a multiple of this many entries, as Redis removes whole nodes.
  std::uint64_t trim_step = 100;
  /// Told of each change by a command that can end another session's wait for that key.
  std::function<void(std::string_view key)> wake = [](std::string_view) {};

  Clock::time_point started = Clock::now();
  std::uint64_t sessions_started = 0;
  std::uint64_t sessions = 0;
  std::uint64_t sessions_waiting = 0;
  Statistics statistics;
};

}  // namespace shmctl::commands
