#include "tools/bridge/server.h"

#include <fmt/core.h>

#include <filesystem>
#include <system_error>

#include "tools/io/password.h"
#include "tools/text/digits.h"
#include "tools/text/usage_error.h"

namespace shmctl {
namespace {

constexpr std::uint16_t redis_port = 6379;

bool take_prefix(std::string_view& text, std::string_view prefix) {
  if (!text.starts_with(prefix)) return false;
  text.remove_prefix(prefix.size());
  return true;
}

// No message repeats the URL: a mistyped one may hold a password.
[[noreturn]] void throw_bad_url(std::string_view why) {
  throw UsageError(fmt::format(
      "{}: name the server as redis://[USER@]HOST[:PORT][/DB], or by its socket's path", why));
}

Address host_and_port(std::string_view text) {
  const bool bracketed = take_prefix(text, "[");
  const std::string_view host = text.substr(0, text.find(bracketed ? ']' : ':'));
  text.remove_prefix(host.size());
  if (host.empty() || (bracketed && !take_prefix(text, "]"))) throw_bad_url("the URL has no host");
  if (text.empty()) return {std::string{host}, redis_port};
  const std::uint16_t port =
      take_prefix(text, ":") ? try_number<std::uint16_t>(text).value_or(0) : 0;
  if (port == 0) throw_bad_url("the port is not a number from 1 to 65535");
  return {std::string{host}, port};
}

bool is_path(std::string_view url) {
  std::error_code ignored;
  return url.starts_with('/') || url.starts_with('.') || std::filesystem::is_socket(url, ignored);
}

void read_url(std::string_view url, Server& server) {
  if (take_prefix(url, "unix://") || is_path(url)) {
    if (url.empty()) throw_bad_url("the URL has no path");
    server.address = {std::string{url}, 0};
    return;
  }
  if (url.starts_with("rediss://") || url.starts_with("valkeys://")) {
    throw UsageError(
        "the bridge speaks no TLS: reach the server through a tunnel, such as stunnel");
  }
  if (!take_prefix(url, "redis://") && !take_prefix(url, "valkey://") &&
      url.find("://") != std::string_view::npos) {
    throw_bad_url("the URL's scheme is unknown");
  }
  if (const std::size_t at = url.rfind('@'); at != std::string_view::npos) {
    server.user = url.substr(0, at);
    url.remove_prefix(at + 1);
  }
  if (server.user.find(':') != std::string::npos) {
    throw UsageError(fmt::format(
        "any user of this host can read a password in the URL: put it in ${} or a --password-file",
        bridge_password_variable));
  }
  const std::string_view authority = url.substr(0, url.find('/'));
  server.address = host_and_port(authority);
  url.remove_prefix(authority.size());
  if (take_prefix(url, "/") && !url.empty()) {
    const std::optional<std::uint16_t> database = try_number<std::uint16_t>(url);
    if (!database) throw_bad_url("what follows the host is not a database's number");
    server.database = *database;
  }
}

}  // namespace

std::optional<Address> Address::from_node(std::string_view text) {
  const std::size_t colon = text.rfind(':');
  if (colon == std::string_view::npos) return std::nullopt;
  const std::uint16_t port = try_number<std::uint16_t>(text.substr(colon + 1)).value_or(0);
  if (port == 0) return std::nullopt;
  return Address{std::string{text.substr(0, colon)}, port};
}

std::string Address::str() const { return port == 0 ? host : fmt::format("{}:{}", host, port); }

Server::Server(const BridgeOptions& options) {
  read_url(options.url, *this);
  password = read_password(options.password_file, bridge_password_variable);
}

}  // namespace shmctl
