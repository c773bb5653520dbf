#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

#include "tools/bridge/bridge.h"

namespace shmctl {

struct Address {
  /// With no port, the path of a unix socket.
  std::string host;
  std::uint16_t port = 0;

  /// Reads "HOST:PORT" as a cluster writes it, with no brackets around an IPv6 address.
  static std::optional<Address> from_node(std::string_view text);
  [[nodiscard]] std::string str() const;

  friend bool operator==(const Address&, const Address&) = default;
};

/// The server that the user named, and how to log in to it.
struct Server {
  /// Throws UsageError for a bad URL. Reads the password.
  explicit Server(const BridgeOptions& options);

  Address address;
  std::string user;
  std::optional<std::string> password;
  std::uint16_t database = 0;
};

}  // namespace shmctl
