#pragma once

#include <array>
#include <asio/generic/stream_protocol.hpp>
#include <asio/steady_timer.hpp>
#include <cstddef>
#include <memory>
#include <optional>

#include "tools/commands/session.h"
#include "tools/gateway/request_parser.h"
#include "tools/gateway/waiters.h"

namespace shmctl::gateway {

using Socket = asio::generic::stream_protocol::socket;

/// One client. Its pending operations own it, and it ends with the last of them.
///
/// Its commands run in order, and pause while one waits or while it leaves replies unread.
class Connection : public std::enable_shared_from_this<Connection> {
 public:
  Connection(Socket socket, commands::Instance& instance, Waiters& waiters, bool trusted);

  /// Does all that can be done now, and asks to be called again when there may be more.
  void advance();

 private:
  /// Runs `step`. A failure ends this connection and no other.
  void guarded(void (Connection::*step)());
  void take_input();
  void take_turn();
  /// False if it stopped before the input ran out.
  bool run_commands();
  void receive();
  void send();
  void close();

  void park();
  void retry();
  void keep_waiting();
  void unpark();
  void advance_later();

  [[nodiscard]] bool blocked() const;
  [[nodiscard]] bool peer_left();
  [[nodiscard]] std::size_t unsent() { return session_.reply().size() - sent_; }

  Socket socket_;
  asio::steady_timer timer_;
  commands::Instance& instance_;
  Waiters& waiters_;
  commands::Session session_;
  RequestParser parser_;

  /// Received bytes, of which the first `parsed_` are done with.
  Buffer input_;
  std::size_t parsed_ = 0;
  /// How much of the session's replies has gone out.
  std::size_t sent_ = 0;

  /// While a command waits: its place among the waiters.
  std::optional<Waiters::Ticket> ticket_;

  bool receiving_ = false;
  bool sending_ = false;
  bool scheduled_ = false;
  bool input_ended_ = false;
  /// No more commands will run. The connection closes once its replies are out.
  bool finished_ = false;

  /// Where the socket is read into, and how much of it is not yet in `input_`.
  std::size_t received_ = 0;
  std::array<char, std::size_t{32} << 10U> chunk_;
};

}  // namespace shmctl::gateway
