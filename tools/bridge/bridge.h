#pragma once

#include <shmstream/id.h>
#include <shmstream/options.h>

#include <cstdint>
#include <optional>
#include <string>

/// `shmctl bridge NAME (--to URL | --from URL)`.
namespace shmctl {

/// Holds the server's password, unless BridgeOptions::password_file names a file.
inline constexpr const char* bridge_password_variable = "SHMSTREAM_REDIS_PASSWORD";

struct BridgeOptions {
  enum class Direction : std::uint8_t { to_redis, from_redis };

  std::string stream;
  /// How to open the stream. Only a bridge from Redis creates it.
  shmstream::Options open{};
  Direction direction = Direction::to_redis;
  /// `redis://[USER@]HOST[:PORT][/DB]`, `HOST:PORT` or a unix socket's path. In a cluster, any
  /// node. There is no default.
  std::string url;
  /// --key: the Redis key. Default: the stream's name.
  std::optional<std::string> key{};
  /// --password-file.
  std::string password_file{};
  /// --once: end when the target has caught up, rather than follow the source.
  bool once = false;
  /// --give-up: fail once the server has been out of reach this long. Default: never, or
  /// 30 s with `once`.
  std::optional<shmstream::Millis> give_up{};
  /// --skip-gaps: go on when the source dropped entries that the target never got.
  bool skip_gaps = false;
};

struct Bridged {
  std::uint64_t entries = 0;
  /// The target's top ID.
  shmstream::Id last_id;
};

/// Mirrors until a stop is requested or, with `once`, the target has caught up. It reports
/// lost connections on standard error, and throws a std::exception whose message is ready to print.
Bridged bridge(const BridgeOptions& options);

}  // namespace shmctl
