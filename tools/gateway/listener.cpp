#include "tools/gateway/listener.h"

#include <fmt/core.h>
#include <sys/stat.h>
#include <sys/un.h>
#include <unistd.h>

#include <asio/ip/tcp.hpp>
#include <asio/local/stream_protocol.hpp>
#include <cstring>
#include <stdexcept>
#include <utility>

#include "tools/io/output.h"
#include "tools/text/usage_error.h"

namespace shmctl::gateway {
namespace {

/// A socket file that was left by a process which died.
bool is_stale_socket(asio::io_context& io, const std::string& path) {
  struct stat status {};
  if (lstat(path.c_str(), &status) != 0 || !S_ISSOCK(status.st_mode)) return false;
  std::error_code error;
  asio::local::stream_protocol::socket{io}.connect(path, error);
  return error == asio::error::connection_refused;
}

std::string endpoint_name(const asio::ip::address& address, std::uint16_t port) {
  return address.is_v6() ? fmt::format("[{}]:{}", address.to_string(), port)
                         : fmt::format("{}:{}", address.to_string(), port);
}

}  // namespace

Listener::Listener(asio::io_context& io, const std::string& path, Accept accept)
    : acceptor_(io), pause_(io), accept_(std::move(accept)), name_(path), tcp_(false) {
  if (path.size() >= sizeof(sockaddr_un::sun_path)) {
    throw UsageError(fmt::format("a socket's path has at most {} bytes, and '{}' has {}",
                                 sizeof(sockaddr_un::sun_path) - 1, path, path.size()));
  }
  if (is_stale_socket(io, path)) unlink(path.c_str());
  const asio::generic::stream_protocol::endpoint endpoint{
      asio::local::stream_protocol::endpoint{path}};
  acceptor_.open(endpoint.protocol());
  // On Linux the file takes the socket's mode, so it is private from its first moment.
  if (fchmod(acceptor_.native_handle(), S_IRUSR | S_IWUSR) != 0) {
    check({errno, std::generic_category()});
  }
  std::error_code error;
  acceptor_.bind(endpoint, error);
  check(error);
  acceptor_.listen();
  accept_next();
}

Listener::Listener(asio::io_context& io, const std::string& address, std::uint16_t port,
                   Accept accept)
    : acceptor_(io), pause_(io), accept_(std::move(accept)), tcp_(true) {
  std::error_code error;
  asio::ip::tcp::endpoint wanted{asio::ip::make_address(address, error), port};
  if (error) {
    throw UsageError(
        fmt::format("'{}' is not a numeric address, such as 127.0.0.1 or ::1", address));
  }
  name_ = endpoint_name(wanted.address(), port);
  const asio::generic::stream_protocol::endpoint endpoint{wanted};
  acceptor_.open(endpoint.protocol());
  acceptor_.set_option(asio::socket_base::reuse_address{true});
  acceptor_.bind(endpoint, error);
  check(error);
  acceptor_.listen();
  const auto bound = acceptor_.local_endpoint();
  std::memcpy(wanted.data(), bound.data(), wanted.size());
  name_ = endpoint_name(wanted.address(), wanted.port());
  accept_next();
}

Listener::~Listener() {
  if (!tcp_) unlink(name_.c_str());
}

void Listener::check(std::error_code error) const {
  if (error) {
    throw std::runtime_error(fmt::format("cannot listen on {}: {}", name_, error.message()));
  }
}

void Listener::accept_next() {
  acceptor_.async_accept(
      [this](std::error_code error, asio::generic::stream_protocol::socket socket) {
        if (error) {
          // Most likely no descriptor is free, and trying again at once would spin.
          note(fmt::format("cannot accept a client on {}: {}", name_, error.message()));
          pause_.expires_after(std::chrono::seconds{1});
          return pause_.async_wait([this](std::error_code) { accept_next(); });
        }
        if (tcp_) {
          socket.set_option(asio::ip::tcp::no_delay{true}, error);
          socket.set_option(asio::socket_base::keep_alive{true}, error);
        }
        accept_(std::move(socket));
        accept_next();
      });
}

}  // namespace shmctl::gateway
