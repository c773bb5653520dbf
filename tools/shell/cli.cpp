#include "tools/shell/cli.h"

#include <unistd.h>

#include "tools/io/line_reader.h"
#include "tools/io/stop.h"
#include "tools/shell/prompt.h"
#include "tools/shell/shell.h"

namespace shmctl::shell {
namespace {

/// Whether `args` names a command and gives it a number of arguments that it takes.
bool is_well_formed(Args args) {
  try {
    return commands::resolve(args).accepts(args);
  } catch (const commands::CommandError&) {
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

int run(std::span<const std::string> arguments, const Options& options) {
  const std::vector<std::string_view> args{arguments.begin(), arguments.end()};
  Shell shell{options.streams, options.json};
  const bool done = shell.run(args);
  if (done || options.json) {
    shell.print();
  } else {
    note(shell.error());
  }
  shell.commit();
  if (done) return 0;
  if (is_well_formed(args)) return 1;
  for (const std::string& line : commands::usage_lines(args[0])) note("usage: shmctl " + line);
  return 2;
}

int run_input(const Options& options) {
  Shell shell{options.streams, options.json};
  if (isatty(STDIN_FILENO) == 0) return run_piped(shell);
  run_prompt(shell);
  return 0;
}

}  // namespace shmctl::shell
