#include "tools/gateway/serve.h"

#include <unistd.h>

#include <asio/posix/stream_descriptor.hpp>
#include <list>

#include "tools/gateway/connection.h"
#include "tools/gateway/listener.h"
#include "tools/io/password.h"
#include "tools/io/stop.h"
#include "tools/text/usage_error.h"

namespace shmctl::gateway {
namespace {

/// Empty for none.
std::string choose_password(const Config& config) {
  if (config.no_password) {
    if (config.password_file.empty()) return {};
    throw UsageError("--password-file and --no-password contradict each other");
  }
  const auto password = read_password(config.password_file, "SHMSTREAM_PASSWORD");
  if (password || !config.port) return password.value_or("");
  throw UsageError(
      "a TCP port needs a password: give --password-file or set SHMSTREAM_PASSWORD, or let anyone "
      "who can connect use your streams with --no-password");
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

  void run(const Announce& announce) {
    asio::posix::stream_descriptor stop{io_, dup(stop_fd())};
    stop.async_wait(asio::posix::stream_descriptor::wait_read,
                    [this](std::error_code) { io_.stop(); });
    tidy_later();
    for (const Listener& listener : listeners_) announce(listener.name());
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
  asio::io_context io_{ASIO_CONCURRENCY_HINT_UNSAFE};
  Waiters waiters_{io_};
  std::list<Listener> listeners_;
  asio::steady_timer tidy_timer_{io_};
  std::uint32_t max_clients_;
  std::uint64_t seconds_ = 0;
};

}  // namespace

void serve(const Config& config, const Announce& announce) {
  if (config.socket.empty() && !config.port) {
    throw UsageError("there is nowhere to listen: give --socket PATH or --port N");
  }
  Server{config}.run(announce);
}

}  // namespace shmctl::gateway
