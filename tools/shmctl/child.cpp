#include "tools/shmctl/child.h"

#include <fmt/core.h>
#include <spawn.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <cerrno>
#include <csignal>
#include <system_error>

#include "tools/io/file.h"
#include "tools/io/output.h"

namespace shmctl {
namespace {

std::vector<char*> environment_with(std::vector<std::string>& variables) {
  std::vector<char*> environment;
  for (char** inherited = environ; *inherited != nullptr; ++inherited) {
    const std::string_view text = *inherited;
    const std::string_view name = text.substr(0, text.find('=') + 1);
    const auto replaces = [name](const std::string& added) { return added.starts_with(name); };
    if (std::ranges::none_of(variables, replaces)) environment.push_back(*inherited);
  }
  for (std::string& variable : variables) environment.push_back(variable.data());
  environment.push_back(nullptr);
  return environment;
}

}  // namespace

bool ChildExit::not_started() const {
  return WIFEXITED(status) && (WEXITSTATUS(status) == 126 || WEXITSTATUS(status) == 127);
}

std::string ChildExit::describe() const {
  return WIFEXITED(status) ? fmt::format("exit status {}", WEXITSTATUS(status))
                           : fmt::format("signal {}", WTERMSIG(status));
}

ChildExit wait_for_child(int pid) {
  ChildExit ended;
  while (waitpid(pid, &ended.status, 0) < 0) {
    if (errno != EINTR) throw std::system_error(errno, std::generic_category(), "waitpid");
  }
  return ended;
}

ChildExit run_shell(const std::string& command, std::string_view input,
                    std::vector<std::string> variables) {
  // Not a pipe, so that a command which reads none or part of it blocks nobody.
  const File file = File::in_memory();
  print(input, file.fd());
  lseek(file.fd(), 0, SEEK_SET);
  const std::vector<char*> environment = environment_with(variables);
  std::array<std::string, 3> words{"sh", "-c", command};
  const std::array<char*, 4> arguments{words[0].data(), words[1].data(), words[2].data(), nullptr};

  posix_spawn_file_actions_t actions;
  posix_spawn_file_actions_init(&actions);
  posix_spawn_file_actions_adddup2(&actions, file.fd(), STDIN_FILENO);
  // A child would go on ignoring what shmctl does.
  sigset_t restored;
  sigemptyset(&restored);
  for (const int signal : failed_write_signals) sigaddset(&restored, signal);
  posix_spawnattr_t attributes;
  posix_spawnattr_init(&attributes);
  posix_spawnattr_setsigdefault(&attributes, &restored);
  posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETSIGDEF);

  pid_t pid = 0;
  const int error =
      posix_spawn(&pid, "/bin/sh", &actions, &attributes, arguments.data(), environment.data());
  posix_spawnattr_destroy(&attributes);
  posix_spawn_file_actions_destroy(&actions);
  if (error != 0) throw std::system_error(error, std::generic_category(), "cannot start /bin/sh");
  return wait_for_child(pid);
}

}  // namespace shmctl
