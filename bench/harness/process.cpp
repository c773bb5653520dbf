#include "harness/process.h"

#include "harness/failure.h"

#include <fcntl.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include <array>
#include <csignal>
#include <cstdio>
#include <cstdlib>
#include <fstream>
#include <sstream>
#include <thread>

namespace shmbench {
namespace {

constexpr std::array interrupts{SIGINT, SIGTERM, SIGHUP};
volatile std::sig_atomic_t interrupted = 0;

/// Replaces this process, with its output sent to `log`.
void execute(std::vector<std::string>& command, const std::filesystem::path& log) {
  const int output = checked(open(log.c_str(), O_WRONLY | O_CREAT | O_TRUNC, 0600), log.c_str());
  checked(dup2(output, STDOUT_FILENO), "dup2");
  checked(dup2(output, STDERR_FILENO), "dup2");
  std::vector<char*> arguments;
  arguments.reserve(command.size() + 1);
  for (std::string& word : command) arguments.push_back(word.data());
  arguments.push_back(nullptr);
  checked(execvp(arguments[0], arguments.data()), arguments[0]);
}

pid_t fork_flushed() {
  checked(std::fflush(nullptr), "write");
  return checked(fork(), "fork");
}

}  // namespace

void catch_interrupts() {
  for (const int signal : interrupts) std::signal(signal, [](int) { interrupted = 1; });
  // A server or reader that has gone is then an error like any other.
  std::signal(SIGPIPE, SIG_IGN);
}

void check_interrupt() {
  if (interrupted != 0) fail("interrupted");
}

void await(std::string_view what, const std::function<bool()>& done) {
  const auto deadline = Clock::now() + std::chrono::minutes{1};
  for (check_interrupt(); !done(); check_interrupt()) {
    if (Clock::now() > deadline) fail("waited a minute for {}", what);
    std::this_thread::sleep_for(std::chrono::microseconds{200});
  }
}

SharedBytes::SharedBytes(std::size_t size)
    : data_(mmap(nullptr, size, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0)),
      size_(size) {
  checked(data_ == MAP_FAILED ? -1 : 0, "mmap");
}

SharedBytes::~SharedBytes() { munmap(data_, size_); }

void SharedBytes::prefault() const {
  checked(madvise(data_, size_, MADV_POPULATE_WRITE), "madvise");
}

Child::Child(const std::function<void()>& body) : pid_(fork_flushed()) {
  if (pid_ != 0) return;
  prctl(PR_SET_PDEATHSIG, SIGKILL);
  for (const int signal : interrupts) std::signal(signal, SIG_DFL);
  int code = EXIT_SUCCESS;
  try {
    body();
  } catch (const std::exception& error) {
    fmt::print(stderr, "shmbench: {}\n", error.what());
    code = EXIT_FAILURE;
  }
  // Not _exit(): iceoryx signs off from its daemon in a static destructor.
  std::exit(code);
}

Child::~Child() { stop(SIGKILL); }

std::optional<int> Child::status() {
  int word = 0;
  if (!status_ && waitpid(pid_, &word, WNOHANG) == pid_) status_ = word;
  return status_;
}

void Child::stop(int signal) noexcept {
  if (status_) return;
  kill(pid_, signal);
  int word = 0;
  waitpid(pid_, &word, 0);
  status_ = word;
}

std::size_t Crew::check() {
  check_interrupt();
  std::size_t running = 0;
  for (Child& child : children_) {
    const auto status = child.status();
    if (!status) {
      ++running;
    } else if (WIFSIGNALED(*status)) {
      fail("a process of the run died of signal {}", WTERMSIG(*status));
    } else if (WEXITSTATUS(*status) != EXIT_SUCCESS) {
      fail("a process of the run failed");
    }
  }
  return running;
}

void Crew::await(std::string_view what, const std::function<bool()>& done) {
  shmbench::await(what, [&] {
    check();
    return done();
  });
}

void Crew::rest(Nanos time) {
  // Unlike sleep_for(), this returns at a signal.
  const timespec span{time.count() / std::nano::den, time.count() % std::nano::den};
  nanosleep(&span, nullptr);
  check();
}

void Crew::join() {
  shmbench::await("the run to end", [&] { return check() == 0; });
}

Daemon::Daemon(std::vector<std::string> command, std::filesystem::path log)
    : program_(command.front()), log_(std::move(log)), child_([&] { execute(command, log_); }) {}

Daemon::~Daemon() { child_.stop(SIGTERM); }

void Daemon::await_ready(const std::function<bool()>& ready) {
  await(program_, [&] {
    if (child_.status()) fail("{} ended at once:\n{}", program_, output());
    return ready();
  });
}

std::string Daemon::output() const {
  std::ostringstream text;
  text << std::ifstream(log_).rdbuf();
  return text.str();
}

bool can_run(const std::string& program) {
  if (program.find('/') != std::string::npos) return access(program.c_str(), X_OK) == 0;
  const char* path = std::getenv("PATH");
  std::istringstream folders(path == nullptr ? "" : path);
  for (std::string folder; std::getline(folders, folder, ':');) {
    if (access((std::filesystem::path(folder) / program).c_str(), X_OK) == 0) return true;
  }
  return false;
}

}  // namespace shmbench
