#include "tools/shmctl/page_server.h"

#include <arpa/inet.h>
#include <event2/buffer.h>
#include <event2/event.h>
#include <event2/http.h>
#include <event2/listener.h>
#include <fmt/core.h>

#include <cerrno>
#include <memory>
#include <system_error>

#include "tools/io/output.h"
#include "tools/io/stop.h"
#include "tools/text/escape.h"

namespace shmctl {
namespace {

constexpr int idle_client_seconds = 30;
constexpr ev_ssize_t largest_request_headers = 16 << 10;

void answer_page_request(evhttp_request* request, void* argument) {
  const Page& page = *static_cast<const Page*>(argument);
  int status = HTTP_OK;
  std::string body;
  try {
    body = page.render();
  } catch (const std::exception& error) {
    status = HTTP_INTERNAL;
    body = escaped(error.what()) + '\n';
  }
  evhttp_add_header(evhttp_request_get_output_headers(request), "Content-Type",
                    status == HTTP_OK ? page.content_type.c_str() : "text/plain; charset=utf-8");
  evbuffer_add(evhttp_request_get_output_buffer(request), body.data(), body.size());
  evhttp_send_reply(request, status, nullptr, nullptr);
}

/// Returns the port that it got.
std::uint16_t listen_on_loopback(event_base* loop, evhttp* server, std::uint16_t port) {
  sockaddr_in address{AF_INET, htons(port), {htonl(INADDR_LOOPBACK)}, {}};
  socklen_t size = sizeof address;
  auto* const generic = reinterpret_cast<sockaddr*>(&address);
  evconnlistener* const listener =
      evconnlistener_new_bind(loop, nullptr, nullptr, LEV_OPT_CLOSE_ON_FREE | LEV_OPT_REUSEABLE, -1,
                              generic, sizeof address);
  if (listener == nullptr || evhttp_bind_listener(server, listener) == nullptr ||
      getsockname(evconnlistener_get_fd(listener), generic, &size) != 0) {
    const int error = errno;
    throw std::system_error(error, std::generic_category(),
                            fmt::format("cannot listen on 127.0.0.1:{}", port));
  }
  return ntohs(address.sin_port);
}

}  // namespace

void serve_page(std::uint16_t port, Page page) {
  const std::unique_ptr<event_base, decltype(&event_base_free)> loop{event_base_new(),
                                                                     event_base_free};
  const std::unique_ptr<evhttp, decltype(&evhttp_free)> server{
      loop ? evhttp_new(loop.get()) : nullptr, evhttp_free};
  if (!server) throw std::system_error(errno, std::generic_category(), "cannot start the server");
  evhttp_set_allowed_methods(server.get(), EVHTTP_REQ_GET);
  evhttp_set_max_headers_size(server.get(), largest_request_headers);
  evhttp_set_max_body_size(server.get(), 0);
  evhttp_set_timeout(server.get(), idle_client_seconds);
  evhttp_set_cb(server.get(), page.path.c_str(), answer_page_request, &page);

  const auto stop = [](evutil_socket_t, short, void* base) {
    event_base_loopbreak(static_cast<event_base*>(base));
  };
  event_base_once(loop.get(), stop_fd(), EV_READ, stop, loop.get(), nullptr);
  note(fmt::format("Serving http://127.0.0.1:{}{}",
                   listen_on_loopback(loop.get(), server.get(), port), page.path));
  event_base_dispatch(loop.get());
}

}  // namespace shmctl
