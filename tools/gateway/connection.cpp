#include "tools/gateway/connection.h"

#include <fmt/core.h>
#include <poll.h>

#include <asio/post.hpp>
#include <utility>

#include "tools/io/output.h"

namespace shmctl::gateway {
namespace {

/// A client's commands pause while it leaves this much unread.
constexpr std::size_t max_unsent = std::size_t{1} << 20U;
/// The longest request, and the most input held, for a client that has not given the password.
constexpr std::size_t max_request_before_auth = std::size_t{16} << 10U;
constexpr std::size_t max_backlog_before_auth = std::size_t{1} << 20U;
/// How many commands a client runs before the others get a turn.
constexpr int commands_per_turn = 1024;

/// Drops the first `done` bytes, when that costs no more than it took to get through them.
void compact(Buffer& buffer, std::size_t& done) {
  if (done < buffer.size() - done) return;
  buffer.drop_front(std::exchange(done, 0));
  if (buffer.size() == 0 && buffer.capacity() > 4 * max_unsent) buffer = {};
}

}  // namespace

// `chunk_` is left as it is, so that an idle client takes no memory for it.
Connection::Connection(Socket socket, commands::Instance& instance, Waiters& waiters, bool trusted)
    : socket_(std::move(socket)),
      timer_(socket_.get_executor()),
      instance_(instance),
      waiters_(waiters),
      session_(instance, trusted) {
  socket_.non_blocking(true);
}

void Connection::advance() {
  guarded(&Connection::take_turn);
  waiters_.serve();
}

void Connection::guarded(void (Connection::*step)()) {
  if (!socket_.is_open()) return;
  try {
    (this->*step)();
  } catch (const std::exception& error) {
    note(fmt::format("closed a client's connection: {}", error.what()));
    close();
  }
}

void Connection::take_input() {
  compact(input_, parsed_);
  input_ += {chunk_.data(), std::exchange(received_, 0)};
  run_commands();
}

void Connection::take_turn() {
  const bool starved = run_commands();
  send();
  if (!socket_.is_open()) return;
  const bool waiting = session_.wait() != nullptr;
  if (input_ended_ && (starved || blocked())) {
    unpark();
    finished_ = true;
  }
  if (finished_) {
    if (unsent() == 0) close();
    return;
  }

  const bool clogged = unsent() >= max_unsent;
  if (!starved && !waiting && !clogged) return advance_later();
  // Many clients send a whole pipeline before they read, so a clogged one must still be heard. A
  // blocked one is heard so that its leaving is noticed. One that waits for room is pushed back on.
  if (!starved && !clogged && !blocked()) return;
  const std::size_t most =
      session_.authenticated() ? instance_.max_request : max_backlog_before_auth;
  if (input_.size() - parsed_ > most) {
    throw std::runtime_error(fmt::format(
        "it sent more than {} bytes ahead while it was blocked or not reading its replies", most));
  }
  receive();
}

bool Connection::run_commands() {
  for (int run = 0; run < commands_per_turn; ++run) {
    if (finished_ || session_.wait() != nullptr || unsent() >= max_unsent) return false;
    std::optional<Request> request;
    try {
      request =
          parser_.parse(input_.view().substr(parsed_),
                        session_.authenticated() ? instance_.max_request : max_request_before_auth);
    } catch (const ProtocolError& error) {
      session_.reply().error(fmt::format("ERR Protocol error: {}", error.what()));
      finished_ = true;
    }
    if (!request) return true;
    parsed_ += request->size;
    if (request->args.empty()) continue;
    session_.execute(request->args);
    finished_ = session_.quit();
    if (session_.wait() != nullptr) park();
    waiters_.serve();
  }
  return false;
}

void Connection::receive() {
  if (input_ended_ || std::exchange(receiving_, true)) return;
  socket_.async_read_some(asio::buffer(chunk_), [this, self = shared_from_this()](
                                                    std::error_code error, std::size_t size) {
    receiving_ = false;
    input_ended_ = static_cast<bool>(error);
    received_ = size;
    guarded(&Connection::take_input);
    // The replies go out with those of the other ready clients: a process that has several of these
    // connections is then woken once.
    advance_later();
  });
}

void Connection::send() {
  Buffer& replies = session_.reply().buffer();
  if (sending_ || unsent() == 0) return;
  std::error_code error;
  sent_ += socket_.write_some(asio::buffer(replies.view().substr(sent_)), error);
  if (error && error != asio::error::would_block) return close();
  compact(replies, sent_);
  if (unsent() == 0) return;
  sending_ = true;
  socket_.async_wait(Socket::wait_write, [this, self = shared_from_this()](std::error_code) {
    sending_ = false;
    advance();
  });
}

void Connection::close() {
  unpark();
  finished_ = true;
  std::error_code ignored;
  socket_.close(ignored);
}

void Connection::park() {
  ticket_ =
      waiters_.join(*session_.wait(), [this] { shared_from_this()->guarded(&Connection::retry); });
  keep_waiting();
}

void Connection::retry() {
  // An entry delivered to a client that has left would sit pending, or with NOACK be lost.
  if (blocked() && peer_left()) return close();
  session_.resume();
  keep_waiting();
}

/// Arranges the next retry, or if the wait is over, for the commands behind it to run.
void Connection::keep_waiting() {
  while (session_.wait() != nullptr && waiters_.watch(*session_.wait())) session_.resume();
  if (session_.wait() == nullptr) {
    unpark();
    return advance_later();
  }
  const auto when = session_.wait()->next_retry().value_or(commands::Clock::time_point::max());
  timer_.expires_at(when);
  timer_.async_wait([this, self = shared_from_this()](std::error_code cancelled) {
    if (cancelled || !ticket_) return;
    guarded(&Connection::retry);
    waiters_.serve();
  });
}

void Connection::unpark() {
  if (!ticket_) return;
  waiters_.leave(*ticket_);
  ticket_.reset();
  timer_.cancel();
}

void Connection::advance_later() {
  if (std::exchange(scheduled_, true)) return;
  asio::post(socket_.get_executor(), [this, self = shared_from_this()] {
    scheduled_ = false;
    advance();
  });
}

bool Connection::blocked() const {
  return session_.wait() != nullptr && session_.wait()->what != commands::Wait::For::room;
}

bool Connection::peer_left() {
  pollfd watched{socket_.native_handle(), POLLRDHUP, 0};
  return poll(&watched, 1, 0) > 0;
}

}  // namespace shmctl::gateway
