#include "tools/gateway/serve.h"

#include <fmt/core.h>
#include <sys/resource.h>

#include <asio/signal_set.hpp>
#include <csignal>
#include <cstdlib>
#include <fstream>
#include <list>
#include <stdexcept>

#include "tools/gateway/connection.h"
#include "tools/gateway/listener.h"
#include "tools/text/line_reader.h"
#include "tools/text/output.h"

namespace shmctl::gateway {
namespace {

/// The file's first line, however an editor saved it.
std::string read_password_file(const std::string& path) {
  std::ifstream file{path};
  if (!file) throw std::system_error(errno, std::generic_category(), "cannot read " + path);
  std::string line;
  std::getline(file, line);
  if (line.starts_with(byte_order_mark)) line.erase(0, byte_order_mark.size());
  if (line.ends_with('\r')) line.pop_back();
  if (line.empty()) throw std::invalid_argument("the first line of " + path + " has no password");
  return line;
}

std::string choose_password(const Config& config) {
  if (config.no_password) {
    if (config.password_file.empty()) return {};
    throw std::invalid_argument("--password-file and --no-password contradict each other");
  }
  if (!config.password_file.empty()) return read_password_file(config.password_file);
  const char* password = std::getenv("SHMSTREAM_PASSWORD");
  if (password != nullptr && *password != '\0') return password;
  if (!config.port) return {};
  throw std::invalid_argument(
      "a TCP port needs a password: give --password-file or set SHMSTREAM_PASSWORD, or let anyone "
      "who can connect use your streams with --no-password");
}

/// Each client and each open stream takes descriptors, and the usual soft limit is 1024.
void raise_descriptor_limit() {
  rlimit limit{};
  if (getrlimit(RLIMIT_NOFILE, &limit) != 0) return;
  limit.rlim_cur = limit.rlim_max;
  setrlimit(RLIMIT_NOFILE, &limit);
}

/// All clients run on one thread, as in Redis, which is what keeps them out of each other's MULTI.
class Server {
 public:
  explicit Server(const Config& config)
      : instance_(config.streams), max_clients_(config.max_clients) {
    instance_.password = choose_password(config);
    instance_.max_request = config.max_request;
    instance_.max_reply = config.max_reply;
    instance_.wake = [this](std::string_view key) { waiters_.wake(key); };
    if (!config.socket.empty()) listeners_.emplace_back(io_, config.socket, admit(true));
    if (config.port) {
      listeners_.emplace_back(io_, config.bind, *config.port, admit(instance_.password.empty()));
    }
  }

  void run() {
    asio::signal_set signals{io_, SIGINT, SIGTERM};
    signals.async_wait([this](std::error_code, int) { io_.stop(); });
    tidy_later();
    for (const Listener& listener : listeners_) note("listening on " + listener.name());
    io_.run();
    listeners_.clear();
    instance_.keys.sync();
  }

 private:
  Listener::Accept admit(bool trusted) {
    return [this, trusted](Socket socket) {
      if (instance_.sessions < max_clients_) {
        return std::make_shared<Connection>(std::move(socket), instance_, waiters_, trusted)
            ->advance();
      }
      constexpr std::string_view refusal = "-ERR max number of clients reached\r\n";
      std::error_code ignored;
      socket.write_some(asio::buffer(refusal), ignored);  // A new socket has room for it.
    };
  }

  /// Lets go of removed streams within a second, and of unused ones within two minutes.
  void tidy_later() {
    tidy_timer_.expires_after(std::chrono::seconds{1});
    tidy_timer_.async_wait([this](std::error_code) {
      waiters_.sweep();
      instance_.keys.close_gone();
      if (++seconds_ % 60 == 0) instance_.keys.close_idle();
      tidy_later();
    });
  }

  // Connections end with `io_`, and refer to `instance_` as they do.
  commands::Instance instance_;
  asio::io_context io_{1};
  Waiters waiters_{io_};
  std::list<Listener> listeners_;
  asio::steady_timer tidy_timer_{io_};
  std::uint32_t max_clients_;
  std::uint64_t seconds_ = 0;
};

}  // namespace

void serve(const Config& config) {
  if (config.socket.empty() && !config.port) {
    throw std::invalid_argument("there is nowhere to listen: give --socket PATH or --port N");
  }
  raise_descriptor_limit();
  Server{config}.run();
}

}  // namespace shmctl::gateway
