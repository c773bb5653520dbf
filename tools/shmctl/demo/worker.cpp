#include "tools/shmctl/demo/worker.h"

#include <fmt/core.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include <csignal>
#include <stdexcept>

#include "tools/io/output.h"
#include "tools/shmctl/child.h"

namespace shmctl {
namespace {

[[noreturn]] void work_and_exit(const std::function<void()>& work, pid_t parent) {
  prctl(PR_SET_PDEATHSIG, SIGKILL);
  if (getppid() != parent) _exit(1);
  try {
    work();
  } catch (const std::exception& error) {
    note(fmt::format("shmctl: {}", error.what()));
    _exit(1);
  }
  _exit(0);
}

pid_t start_worker(const std::function<void()>& work) {
  const pid_t parent = getpid();
  const pid_t pid = fork();
  if (pid < 0) throw std::system_error(errno, std::generic_category(), "fork");
  if (pid == 0) work_and_exit(work, parent);
  return pid;
}

}  // namespace

Worker::Worker(const std::function<void()>& work) : pid_(start_worker(work)) {}

Worker::~Worker() { kill(); }

bool Worker::finished() {
  ChildExit how;
  if (!ended_ && waitpid(pid_, &how.status, WNOHANG) == pid_) ended_ = true;
  if (!how.succeeded()) {
    throw std::runtime_error(fmt::format("process {} ended with {}", pid_, how.describe()));
  }
  return ended_;
}

void Worker::kill() {
  if (ended_) return;
  ended_ = true;
  ::kill(pid_, SIGKILL);
  while (waitpid(pid_, nullptr, 0) < 0 && errno == EINTR) {
  }
}

}  // namespace shmctl
