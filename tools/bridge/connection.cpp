#include "tools/bridge/connection.h"

#include <fmt/core.h>
#include <hiredis/hiredis.h>

#include <algorithm>
#include <array>
#include <cerrno>
#include <stdexcept>
#include <utility>

#include "tools/bridge/side.h"

namespace shmctl {
namespace {

/// Errors that time or an operator mends. ASK lasts only while the key's slot is on the move.
bool may_pass(std::string_view error) {
  static constexpr std::array<std::string_view, 13> starts{"ASK ",
                                                           "TRYAGAIN ",
                                                           "CLUSTERDOWN ",
                                                           "LOADING ",
                                                           "BUSY ",
                                                           "MASTERDOWN ",
                                                           "READONLY ",
                                                           "OOM ",
                                                           "NOREPLICAS ",
                                                           "UNBLOCKED ",
                                                           "MISCONF ",
                                                           "EXECABORT ",
                                                           "ERR max number of clients"};
  return std::ranges::any_of(starts, [&](auto start) { return error.starts_with(start); });
}

timeval as_timeval(std::chrono::milliseconds time) {
  return {time.count() / 1000, time.count() % 1000 * 1000};
}

}  // namespace

Connection::Connection(Server server, std::chrono::milliseconds timeout)
    : server_(std::move(server)),
      timeout_(timeout),
      nodes_{server_.address},
      context_(nullptr, redisFree) {}

void Connection::begin(std::size_t words) {
  if (!context_) connect();
  resp::append_header(queued_, '*', words);
}

void Connection::queue(std::initializer_list<std::string_view> command) {
  begin(command.size());
  for (const std::string_view word : command) add(word);
}

void Connection::flush() {
  // In pieces, because hiredis moves the rest of its buffer after each partial write.
  constexpr std::size_t piece = std::size_t{128} << 10U;
  for (std::size_t offset = 0; offset < queued_.size(); offset += piece) {
    const std::string_view part = queued_.view().substr(offset, piece);
    if (redisAppendFormattedCommand(context_.get(), part.data(), part.size()) != REDIS_OK) lose();
    for (int done = 0; done == 0;) {
      if (redisBufferWrite(context_.get(), &done) != REDIS_OK) lose();
    }
  }
  queued_.clear();
}

void Connection::receive(Reply& reply) {
  flush();
  reply.receive_from(*context_->reader);
  void* received = nullptr;
  if (redisGetReply(context_.get(), &received) != REDIS_OK) lose();
}

void Connection::check(const Reply& reply) {
  const std::optional<std::string_view> error = reply.error();
  if (!error) return;
  const std::string message = fmt::format("{} answered: {}", address().str(), *error);
  close();
  if (error->starts_with("MOVED ")) {
    if (auto node = Address::from_node(error->substr(error->rfind(' ') + 1))) {
      // No host means the one that answered.
      if (node->host.empty()) node->host = address().host;
      prefer(*std::move(node));
      throw Moved(message);
    }
  }
  if (may_pass(*error)) throw Interrupted(message);
  if (error->starts_with("NOAUTH ")) {
    throw std::runtime_error(fmt::format("{} wants a password: put it in ${} or a --password-file",
                                         address().str(), bridge_password_variable));
  }
  throw std::runtime_error(message);
}

void Connection::close() {
  context_.reset();
  queued_.clear();
}

void Connection::lose() {
  const bool foreign = context_->err == REDIS_ERR_PROTOCOL;
  const bool silent = context_->err == REDIS_ERR_IO && errno == EAGAIN;
  const std::string message =
      fmt::format("{} {}: {}", address().str(), foreign ? "is not Redis" : "is out of reach",
                  silent ? "no answer in time" : static_cast<const char*>(context_->errstr));
  close();
  if (foreign) throw std::runtime_error(message);
  std::rotate(nodes_.begin(), nodes_.begin() + 1, nodes_.end());
  throw Interrupted(message);
}

void Connection::connect() {
  const Address& node = address();
  const timeval timeout = as_timeval(timeout_);
  context_.reset(node.port == 0 ? redisConnectUnixWithTimeout(node.host.c_str(), timeout)
                                : redisConnectWithTimeout(node.host.c_str(), node.port, timeout));
  if (!context_) throw std::bad_alloc();
  if (context_->err != 0 || redisSetTimeout(context_.get(), timeout) != REDIS_OK) lose();
  log_in();
  learn_nodes();
}

void Connection::log_in() {
  const auto call = [&](std::initializer_list<std::string_view> command) {
    queue(command);
    receive(greeting_);
    check(greeting_);
  };
  if (!server_.user.empty()) {
    call({"AUTH", server_.user, server_.password.value_or("")});
  } else if (server_.password) {
    call({"AUTH", *server_.password});
  }
  if (server_.database != 0) call({"SELECT", std::to_string(server_.database)});
}

void Connection::learn_nodes() {
  queue({"CLUSTER", "NODES"});
  receive(greeting_);
  // Outside a cluster, or without the right to ask, MOVED is the only guide.
  if (greeting_.error()) return;
  std::deque<Address> nodes{address()};
  const auto add_node = [&](const Address& node) {
    if (!node.host.empty() && std::ranges::find(nodes, node) == nodes.end()) nodes.push_back(node);
  };
  // Each line begins "ID HOST:PORT@".
  for (std::string_view lines = greeting_.take_text(); !lines.empty();) {
    const std::string_view line = lines.substr(0, lines.find('\n'));
    lines.remove_prefix(std::min(line.size() + 1, lines.size()));
    const std::string_view start = line.substr(0, line.find('@'));
    if (const auto node = Address::from_node(start.substr(start.find(' ') + 1))) add_node(*node);
  }
  add_node(server_.address);
  nodes_ = std::move(nodes);
}

void Connection::prefer(Address node) {
  std::erase(nodes_, node);
  nodes_.push_front(std::move(node));
}

}  // namespace shmctl
