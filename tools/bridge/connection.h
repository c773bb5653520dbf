#pragma once

#include <chrono>
#include <cstddef>
#include <deque>
#include <initializer_list>
#include <memory>
#include <string_view>

#include "tools/bridge/reply.h"
#include "tools/bridge/server.h"
#include "tools/text/resp.h"

struct redisContext;

namespace shmctl {

/// A pipelined connection to a Redis server or, in a cluster, to the node that has the key.
///
/// A failure that may pass closes it and throws Interrupted. The next use connects again: to the
/// node that a MOVED named or, if that one is out of reach, to another of the cluster's.
class Connection {
 public:
  Connection(Server server, std::chrono::milliseconds timeout);

  [[nodiscard]] const Address& address() const { return nodes_.front(); }

  /// Queues a command of so many words. They follow through add().
  void begin(std::size_t words);
  void add(std::string_view word) { resp::append_string(queued_, word); }
  void add(shmstream::Id id) { resp::append_string(queued_, id); }
  void queue(std::initializer_list<std::string_view> command);
  /// Sends what is queued.
  void flush();

  /// Flushes, and reads the next reply, which may be an error.
  void receive(Reply& reply);
  /// Throws if the reply's next value is an error: Interrupted for one that may pass.
  void check(const Reply& reply);
  /// Drops the connection, with any replies that are owed and any open transaction.
  void close();

 private:
  void connect();
  void log_in();
  void learn_nodes();
  void prefer(Address node);
  [[noreturn]] void lose();

  Server server_;
  std::chrono::milliseconds timeout_;
  /// The first is the one in use.
  std::deque<Address> nodes_;
  std::unique_ptr<redisContext, void (*)(redisContext*)> context_;
  Buffer queued_;
  Reply greeting_;
};

}  // namespace shmctl
