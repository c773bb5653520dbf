#pragma once

#include <cstddef>
#include <optional>
#include <string_view>

#include "tools/commands/arguments.h"

namespace shmctl::commands {

/// The arguments of XREAD and XREADGROUP.
struct ReadOptions {
  std::size_t count = shmstream::unlimited;
  /// Zero: for ever.
  std::optional<Millis> block;
  std::optional<std::string_view> group;
  std::string_view consumer;
  std::optional<Millis> claim;
  bool no_ack = false;
  Args keys;
  /// One for each key: the last words of the command.
  Args ids;
};

ReadOptions parse_read_options(Args args);

}  // namespace shmctl::commands
