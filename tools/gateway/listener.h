#pragma once

#include <asio/basic_socket_acceptor.hpp>
#include <asio/generic/stream_protocol.hpp>
#include <asio/io_context.hpp>
#include <asio/steady_timer.hpp>
#include <cstdint>
#include <functional>
#include <string>

namespace shmctl::gateway {

/// A listening socket.
class Listener {
 public:
  using Accept = std::function<void(asio::generic::stream_protocol::socket)>;

  /// On a unix socket that only its owner can use. It replaces one that nobody listens on, and
  /// removes its own at the end.
  Listener(asio::io_context& io, const std::string& path, Accept accept);
  /// On TCP.
  Listener(asio::io_context& io, const std::string& address, std::uint16_t port, Accept accept);
  Listener(const Listener&) = delete;
  Listener& operator=(const Listener&) = delete;
  ~Listener();

  /// The path, or the address and the port that it got.
  [[nodiscard]] const std::string& name() const { return name_; }

 private:
  void check(std::error_code error) const;
  void accept_next();

  asio::basic_socket_acceptor<asio::generic::stream_protocol> acceptor_;
  asio::steady_timer pause_;
  Accept accept_;
  std::string name_;
  bool tcp_;
};

}  // namespace shmctl::gateway
