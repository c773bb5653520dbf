#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace shmctl {

/// How a child process ended.
struct ChildExit {
  /// As waitpid gives it.
  int status = 0;

  [[nodiscard]] bool succeeded() const { return status == 0; }
  /// Whether a shell could not find or start its command.
  [[nodiscard]] bool not_started() const;
  /// "exit status 3" or "signal 9".
  [[nodiscard]] std::string describe() const;
};

/// Waits for a child to end, through any signal.
ChildExit wait_for_child(int pid);

/// Runs `command` with /bin/sh and waits for it. `variables`, each NAME=VALUE, are added to its
/// environment, and `input` is its standard input.
ChildExit run_shell(const std::string& command, std::string_view input,
                    std::vector<std::string> variables);

}  // namespace shmctl
