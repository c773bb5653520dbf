#pragma once

#include <gtest/gtest.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#include <array>
#include <cerrno>
#include <csignal>
#include <cstdint>
#include <cstdio>
#include <functional>
#include <stdexcept>
#include <system_error>

namespace shmstream::test {

/// One end of the line between a test and its child, which carries numbers.
class Line {
 public:
  explicit Line(int socket = -1) : socket_(socket) {}

  void send(std::uint64_t value = 0) const {
    if (::send(socket_, &value, sizeof value, MSG_NOSIGNAL) != sizeof value) hung_up();
  }

  /// Waits for the next number. Throws once the other end has gone.
  std::uint64_t receive() const {  // NOLINT(modernize-use-nodiscard): often only a rendezvous
    std::uint64_t value = 0;
    if (::recv(socket_, &value, sizeof value, MSG_WAITALL) != sizeof value) hung_up();
    return value;
  }

 protected:
  int socket_;

 private:
  [[noreturn]] static void hung_up() { throw std::runtime_error("the other process has gone"); }
};

/// A forked process that runs `body`, and is killed with this object or with the test. It exits
/// with 0 unless `body` throws or fails an expectation.
class Child : public Line {
 public:
  explicit Child(const std::function<void(const Line& parent)>& body) {
    std::array<int, 2> ends{};
    check(socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends.data()));
    check(std::fflush(nullptr));
    pid_ = check(fork());
    close(ends[pid_ == 0 ? 0 : 1]);
    if (pid_ == 0) _exit(run(body, Line(ends[1])));
    socket_ = ends[0];
  }
  Child(const Child&) = delete;
  Child& operator=(const Child&) = delete;
  ~Child() {
    kill();
    close(socket_);
  }

  [[nodiscard]] pid_t pid() const { return pid_; }

  /// SIGKILL. The process is gone on return.
  void kill() {
    if (!ended_) ::kill(pid_, SIGKILL);
    await(0);
  }

  /// SIGSTOP. The process has stopped on return.
  void stop() {
    ::kill(pid_, SIGSTOP);
    await(WUNTRACED);
  }

  void resume() const { ::kill(pid_, SIGCONT); }

  /// Waits for the end. Returns the exit status, or 128 plus the signal.
  [[nodiscard]] int join() {
    await(0);
    return WIFEXITED(status_) ? WEXITSTATUS(status_) : 128 + WTERMSIG(status_);
  }

 private:
  static int check(int result) {
    if (result < 0) throw std::system_error(errno, std::generic_category());
    return result;
  }

  static int run(const std::function<void(const Line&)>& body, const Line& parent) noexcept {
    prctl(PR_SET_PDEATHSIG, SIGKILL);
    try {
      body(parent);
    } catch (const std::exception& error) {
      ADD_FAILURE() << "in a child process: " << error.what();
    }
    return std::fflush(nullptr) != 0 || ::testing::Test::HasFailure() ? 1 : 0;
  }

  void await(int options) {
    if (ended_) return;
    while (waitpid(pid_, &status_, options) < 0 && errno == EINTR) {
    }
    ended_ = !WIFSTOPPED(status_);
  }

  pid_t pid_ = 0;
  int status_ = 0;
  bool ended_ = false;
};

}  // namespace shmstream::test
