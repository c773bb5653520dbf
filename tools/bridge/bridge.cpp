#include "tools/bridge/bridge.h"

#include <fmt/core.h>
#include <shmstream/stream.h>

#include <algorithm>
#include <chrono>

#include "tools/bridge/local_side.h"
#include "tools/bridge/mirror.h"
#include "tools/bridge/redis_side.h"

namespace shmctl {
namespace {

/// A server that is silent for this long counts as out of reach.
std::chrono::milliseconds silence_limit(const BridgeOptions& options) {
  constexpr std::chrono::milliseconds least{1000};
  constexpr std::chrono::milliseconds usual{10000};
  return std::clamp(options.give_up.value_or(usual), least, usual);
}

}  // namespace

Bridged bridge(const BridgeOptions& options) {
  const Server server(options);
  const std::string key = options.key.value_or(options.stream);
  const bool outbound = options.direction == BridgeOptions::Direction::to_redis;
  shmstream::Options open = options.open;
  if (outbound) open.create = shmstream::Create::never;

  LocalSide local(shmstream::Stream::open(options.stream, open));
  RedisSide redis({server, silence_limit(options)}, key);
  if (!outbound) return Mirror(redis, local, options).run();
  local.serve_as_source(fmt::format("bridge:{}/{}/{}", server.address.str(), server.database, key));
  return Mirror(local, redis, options).run();
}

}  // namespace shmctl
