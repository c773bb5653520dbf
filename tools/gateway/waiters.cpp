#include "tools/gateway/waiters.h"

#include <utility>

namespace shmctl::gateway {

Waiters::Bell::Bell(asio::io_context& io, shmstream::Stream watched)
    : stream(std::move(watched)), watch(stream.watch()), descriptor(io, watch.fd()) {}

Waiters::Ticket Waiters::join(const std::vector<std::string>& keys,
                              const std::function<void()>& retry) {
  ++tickets_;
  for (const std::string& key : keys) {
    Line& line = lines_[key];
    line.waiting.emplace(tickets_, retry);
    line.used = true;
  }
  return tickets_;
}

void Waiters::leave(const std::vector<std::string>& keys, Ticket ticket) {
  for (const std::string& key : keys) lines_.at(key).waiting.erase(ticket);
}

bool Waiters::watch(const commands::Wait& wait) {
  bool look_again = false;
  for (const commands::Awaited& awaited : wait.streams) {
    if (!awaited.stream) continue;
    auto& bell = lines_.at(awaited.key).bell;
    if (bell && bell->stream.gone()) {
      bell.reset();
      wake(awaited.key);  // The others in this line may not have heard it ring.
    }
    if (bell && bell->armed) continue;
    look_again = true;
    try {
      if (!bell) bell = std::make_shared<Bell>(io_, *awaited.stream);
      arm(awaited.key, bell);
    } catch (const shmstream::Error& error) {
      if (error.code() != shmstream::Errc::gone) throw;
    }
  }
  return look_again;
}

void Waiters::arm(const std::string& key, const std::shared_ptr<Bell>& bell) {
  bell->watch.arm();
  bell->armed = true;
  bell->descriptor.async_wait(asio::posix::stream_descriptor::wait_read,
                              [this, key, weak = std::weak_ptr{bell}](std::error_code) {
                                if (weak.expired()) return;
                                weak.lock()->armed = false;
                                wake(key);
                                serve();
                              });
}

void Waiters::wake(std::string_view key) {
  const auto it = lines_.find(key);
  if (it == lines_.end() || it->second.waiting.empty()) return;
  if (!std::exchange(it->second.woken, true)) woken_.push_back(&it->second);
}

void Waiters::serve_woken() {
  while (!woken_.empty()) {
    for (Line* line : std::exchange(woken_, {})) {
      line->woken = false;
      // A retry may leave the line, which destroys the function that is running.
      for (auto it = line->waiting.begin(); it != line->waiting.end();) {
        const auto [ticket, retry] = *it;
        retry();
        it = line->waiting.upper_bound(ticket);
      }
    }
  }
}

void Waiters::sweep() {
  serve();
  for (auto it = lines_.begin(); it != lines_.end();) {
    Line& line = it->second;
    const bool idle = !std::exchange(line.used, false) && line.waiting.empty();
    it = idle ? lines_.erase(it) : std::next(it);
  }
}

}  // namespace shmctl::gateway
