#pragma once

#include <shmstream/shmstream.h>

#include <cstddef>
#include <cstdint>
#include <deque>
#include <optional>
#include <string>
#include <vector>

#include "tools/commands/arguments.h"
#include "tools/commands/instance.h"
#include "tools/commands/reply.h"
#include "tools/commands/wait.h"

namespace shmctl::commands {

/// The commands that follow a MULTI.
struct Transaction {
  std::deque<std::vector<std::string>> commands;
  std::size_t bytes = 0;
  /// One of them was refused, so EXEC will run none.
  bool spoiled = false;
  /// EXEC has begun.
  bool running = false;
};

/// What commands remember about one session.
struct Client {
  std::uint64_t id = 0;
  /// It needs no password.
  bool trusted = false;
  bool authenticated = false;
  bool quit = false;
  std::string name{};
  std::optional<Transaction> transaction{};
  /// When it last waited for room in vain.
  std::optional<Clock::time_point> refused_room{};
  /// XADD's, kept to save an allocation.
  std::vector<shmstream::Field> fields{};
};

/// One run of one command.
struct Call {
  Args args;
  Reply& reply;
  Client& client;
  Instance& instance;
  /// Where in `reply` the answer to the client's request starts. For EXEC that is before this call.
  std::size_t reply_start;
  /// The command has waited as long as it may, and must answer now.
  bool timed_out;
  std::optional<Wait>& wait;

  [[nodiscard]] Key* find(std::string_view key) const { return instance.keys.find(key); }
  /// Fails with "no such key".
  [[nodiscard]] Key& require(std::string_view key) const;

  [[nodiscard]] bool reply_is_full() const {
    return reply.size() - reply_start > instance.max_reply;
  }
  /// Fails if reply_is_full().
  void check_reply_size() const;

  /// Sets `wait`, or fails with OOM if the client has waited long enough.
  void wait_for_room(const shmstream::Stream& stream) const;
};

/// Fails with NOGROUP, in the words of XGROUP and XINFO.
shmstream::Group require_group(const shmstream::Stream& stream, std::string_view name);

/// Redis's glob-style patterns.
bool matches(std::string_view pattern, std::string_view text);

}  // namespace shmctl::commands
