#pragma once

#include <shmstream/options.h>

#include <span>
#include <string>
#include <string_view>
#include <vector>

/// Redis's commands as shmctl offers them: on the command line, on standard input and at a prompt.
namespace shmctl::commands {

struct CliOptions {
  /// Where streams live, and the settings of those that a command creates.
  shmstream::Options streams{};
  /// Print each reply as one line of JSON. Otherwise the output is redis-cli's: decorated at a
  /// terminal, raw when piped.
  bool json = false;
};

/// Every command's name, in upper case and in alphabetical order.
std::vector<std::string> names();

/// Whether `word` names a command, in any letter case.
bool is_command(std::string_view word);

/// Runs one command, such as {"XLEN", "orders"}, prints its reply and makes its changes durable.
/// Returns the exit status: 0 done, 1 failed, 2 unknown command or wrong number of arguments.
int run(std::span<const std::string> arguments, const CliOptions& options);

/// Runs the commands on standard input, one a line; at a terminal this is a prompt. Returns the
/// exit status: 1 if a command that was piped in failed.
int run_input(const CliOptions& options);

}  // namespace shmctl::commands
