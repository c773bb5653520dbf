#pragma once

#include <shmstream/stream.h>

#include <asio/io_context.hpp>
#include <asio/posix/stream_descriptor.hpp>
#include <cstdint>
#include <functional>
#include <map>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "tools/commands/wait.h"

namespace shmctl::gateway {

/// The blocked reads, in a line for each key. A line moves when a command here changes its key, or
/// when a Watch says that another process did.
class Waiters {
 public:
  /// A place in line. Lower ones are served first.
  using Ticket = std::uint64_t;

  explicit Waiters(asio::io_context& io) : io_(io) {}

  /// Calls `retry` whenever one of the wait's streams may have something for it, until leave().
  Ticket join(const commands::Wait& wait, std::function<void()> retry);
  void leave(Ticket ticket);

  /// Makes sure that a Watch is armed on each stream of a wait that has joined. True if one was
  /// not: the caller must then look again, since a change may have gone unseen.
  bool watch(const commands::Wait& wait);

  /// Notes a change, for serve().
  void wake(std::string_view key);
  /// Retries the waiters of each key that was woken. Call it between commands, never inside one.
  void serve() {
    if (!woken_.empty()) serve_woken();
  }

  /// Ends the watches, and with them the threads, of lines that stayed empty since the last call.
  void sweep();

 private:
  /// A stream's Watch, in the event loop.
  struct Bell {
    Bell(asio::io_context& io, shmstream::Stream watched);
    Bell(const Bell&) = delete;
    Bell& operator=(const Bell&) = delete;
    ~Bell() { descriptor.release(); }

    shmstream::Stream stream;
    shmstream::Watch watch;
    asio::posix::stream_descriptor descriptor;
    bool armed = false;
  };

  struct Waiter {
    std::vector<std::string> keys;
    /// Set if it wants only this group's new entries.
    std::optional<std::string> group;
    std::function<void()> retry;
  };

  struct Line {
    std::map<Ticket, const Waiter*> waiting;
    std::shared_ptr<Bell> bell;
    bool woken = false;
    bool used = false;
  };

  void arm(const std::string& key, const std::shared_ptr<Bell>& bell);
  void serve_woken();
  static void serve_line(const Line& line);

  asio::io_context& io_;
  std::map<std::string, Line, std::less<>> lines_;
  std::map<Ticket, Waiter> waiters_;
  std::vector<Line*> woken_;
  Ticket tickets_ = 0;
};

}  // namespace shmctl::gateway
