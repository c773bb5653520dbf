#pragma once

// A private Redis server, and pipelined connections to it.

#include "harness/process.h"
#include "harness/system.h"

#include <hiredis/hiredis.h>

#include <initializer_list>
#include <memory>
#include <span>
#include <string>
#include <string_view>
#include <vector>

namespace shmbench {

/// $SHMSTREAM_REDIS_SERVER, or redis-server.
std::string redis_program();

/// Listens on a unix socket in the run's own folder, and on no port.
class RedisServer {
 public:
  /// With `append_only`, every write is synced before its reply. Returns once the data is loaded.
  RedisServer(const Setting& setting, bool append_only);

 private:
  Daemon daemon_;
};

using RedisReply = std::unique_ptr<redisReply, void (*)(void*)>;

inline std::string_view text_of(const redisReply* reply) { return {reply->str, reply->len}; }
inline std::span<redisReply* const> items_of(const redisReply* reply) {
  return {reply->element, reply->elements};
}

/// A command in the wire format.
std::string redis_command(std::span<const std::string_view> words);

class RedisConnection {
 public:
  explicit RedisConnection(const Setting& setting);

  void queue_formatted(std::string_view command);
  void queue(std::span<const std::string_view> words) { queue_formatted(redis_command(words)); }
  void queue(std::initializer_list<std::string_view> words) {
    queue({words.begin(), words.size()});
  }
  /// Writes what is queued, and waits for no reply.
  void push();

  /// The oldest reply that is owed. An error reply throws.
  RedisReply reply();
  /// Takes and drops replies until only `keep` are owed.
  void settle(std::size_t keep = 0);
  /// Sends a command, and returns its own reply.
  RedisReply call(std::initializer_list<std::string_view> words);

 private:
  std::unique_ptr<redisContext, void (*)(redisContext*)> context_;
  std::size_t owed_ = 0;
};

}  // namespace shmbench
