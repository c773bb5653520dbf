#include "tools/commands/cli.h"

#include <unistd.h>

#include "tools/commands/prompt.h"
#include "tools/commands/shell.h"
#include "tools/text/line_reader.h"
#include "tools/text/stop.h"

namespace shmctl::commands {
namespace {

/// Whether `args` names a command and gives it a number of arguments that it takes.
bool is_well_formed(Args args) {
  try {
    return resolve(args).accepts(args);
  } catch (const CommandError&) {
    return false;
  }
}

int run_piped(Shell& shell) {
  catch_stop_signals();
  LineReader reader{STDIN_FILENO};
  bool failed = false;
  const auto going_on = [&] { return !shell.quit() && !stop_requested(); };
  while (going_on() && !reader.ended()) {
    for (const std::string_view line : reader.read()) {
      if (!going_on()) break;
      failed |= !shell.run_line(line);
      shell.print();
      shell.output().flush_if_large();
    }
    shell.output().flush();  // Whoever writes the commands may be waiting for these replies.
  }
  const bool unfinished = shell.in_transaction();
  shell.commit();
  if (unfinished) note("the input ended inside MULTI, so the queued commands did not run");
  return failed || unfinished || stop_requested() ? 1 : 0;
}

}  // namespace

std::vector<std::string> names() {
  std::vector<std::string> result;
  for (const Command& command : table()) {
    if (!command.is_subcommand()) result.push_back(to_upper(command.name));
  }
  return result;
}

bool is_command(std::string_view word) { return find_command(word) != nullptr; }

int run(std::span<const std::string> arguments, const CliOptions& options) {
  const std::vector<std::string_view> args{arguments.begin(), arguments.end()};
  Shell shell{options};
  const bool done = shell.run(args);
  if (done || options.json) {
    shell.print();
  } else {
    note(shell.error());
  }
  shell.commit();
  if (done) return 0;
  if (is_well_formed(args)) return 1;
  for (const std::string& line : usage_lines(args[0])) note("usage: shmctl " + line);
  return 2;
}

int run_input(const CliOptions& options) {
  Shell shell{options};
  if (isatty(STDIN_FILENO) == 0) return run_piped(shell);
  run_prompt(shell);
  return 0;
}

}  // namespace shmctl::commands
