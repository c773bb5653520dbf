#pragma once

#include <shmstream/options.h>

#include <cstdint>
#include <functional>
#include <optional>
#include <string>

/// The Redis protocol over sockets, for stock clients.
namespace shmctl::gateway {

struct Config {
  /// The path of a unix socket that only its owner can use, or empty.
  std::string socket{};
  /// A TCP port. Zero takes a free one. At least one of `socket` and `port` is needed.
  std::optional<std::uint16_t> port{};
  /// The numeric address that `port` is bound to.
  std::string bind = "127.0.0.1";

  /// The file that holds the password for TCP clients. Without one, $SHMSTREAM_PASSWORD is used.
  std::string password_file{};
  /// Serve TCP to anyone who can connect.
  bool no_password = false;

  /// Where streams live, and the settings of those that clients create.
  shmstream::Options streams{};

  std::uint32_t max_clients = 10000;
  /// The most bytes in one command, and in all the commands of one MULTI.
  std::uint64_t max_request = std::uint64_t{512} << 20U;
  /// The most bytes in one reply.
  std::uint64_t max_reply = std::uint64_t{512} << 20U;
};

using Announce = std::function<void(const std::string& address)>;

/// Serves until a stop is requested. Once it listens, it announces each address.
/// Throws UsageError for a config that cannot work, and std::runtime_error otherwise.
void serve(const Config& config, const Announce& announce);

}  // namespace shmctl::gateway
