#pragma once

#include <shmstream/options.h>

#include <span>
#include <string>

/// Redis's commands as shmctl offers them: on the command line, on standard input and at a prompt.
namespace shmctl::shell {

struct Options {
  /// Where streams live, and the settings of those that a command creates.
  shmstream::Options streams{};
  /// Print each reply as one line of JSON. Otherwise the output is redis-cli's: decorated at a
  /// terminal, raw when piped.
  bool json = false;
};

/// Runs one command, such as {"XLEN", "orders"}, prints its reply and makes its changes durable.
/// Returns the exit status: 0 done, 1 failed, 2 unknown command or wrong number of arguments.
int run(std::span<const std::string> arguments, const Options& options);

/// Runs the commands on standard input, one a line; at a terminal this is a prompt. Returns the
/// exit status: 1 if a command that was piped in failed.
int run_input(const Options& options);

}  // namespace shmctl::shell
