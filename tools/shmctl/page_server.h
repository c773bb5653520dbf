#pragma once

#include <cstdint>
#include <functional>
#include <string>

namespace shmctl {

struct Page {
  std::string path;
  std::string content_type;
  /// Called for each request. An exception becomes status 500.
  std::function<std::string()> render;
};

/// Serves one page over HTTP on 127.0.0.1 until a stop is requested. Port 0 takes a free one.
/// Once it listens, it names the URL on standard error.
void serve_page(std::uint16_t port, Page page);

}  // namespace shmctl
