#pragma once

#include <shmstream/stream.h>

#include <optional>
#include <string>
#include <vector>

#include "tools/commands/instance.h"

namespace shmctl::commands {

/// A stream that a blocked read waits for, as it was just before the read found nothing.
struct Awaited {
  std::string key;
  /// Nothing while the key is missing.
  std::optional<shmstream::Stream> stream;
  Id top;
};

/// A command that cannot be answered yet. It runs again when that may have changed.
struct Wait {
  enum class For : std::uint8_t {
    entries,    ///< A blocked read.
    idle_rows,  ///< A blocked XREADGROUP with CLAIM, which the passing of time can answer.
    room,       ///< An append to a full stream.
  };

  For what = For::entries;
  /// The command, with each `$` replaced by the ID that it meant.
  std::vector<std::string> command;
  std::vector<Awaited> streams{};
  std::optional<std::string> group{};
  /// Nothing: for ever.
  std::optional<Clock::time_point> deadline{};
  Clock::time_point since = Clock::now();

  /// False if running the command again is sure to find nothing.
  [[nodiscard]] bool worth_retrying(Keyspace& keys) const;
  /// When to try again if no Watch on `streams` fires first.
  [[nodiscard]] std::optional<Clock::time_point> next_retry() const;
};

}  // namespace shmctl::commands
