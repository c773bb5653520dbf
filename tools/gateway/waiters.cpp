#include "tools/gateway/waiters.h"

#include <shmstream/error.h>

#include <set>
#include <utility>

namespace shmctl::gateway {

Waiters::Bell::Bell(asio::io_context& io, shmstream::Stream watched)
    : stream(std::move(watched)), watch(stream.watch()), descriptor(io, watch.fd()) {}

Waiters::Ticket Waiters::join(const commands::Wait& wait, std::function<void()> retry) {
  Waiter& waiter = waiters_[++tickets_];
  waiter.retry = std::move(retry);
  if (wait.what == commands::Wait::For::entries) waiter.group = wait.group;
  for (const commands::Awaited& awaited : wait.streams) {
    waiter.keys.push_back(awaited.key);
    Line& line = lines_[awaited.key];
    line.waiting.emplace(tickets_, &waiter);
    line.used = true;
  }
  return tickets_;
}

void Waiters::leave(Ticket ticket) {
  for (const std::string& key : waiters_.at(ticket).keys) lines_.at(key).waiting.erase(ticket);
  waiters_.erase(ticket);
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
      serve_line(*line);
    }
  }
}

void Waiters::serve_line(const Line& line) {
  // Once a member has found nothing, so would the rest of its group.
  std::set<std::string> drained;
  for (auto it = line.waiting.begin(); it != line.waiting.end();) {
    const Ticket ticket = it->first;
    const Waiter& waiter = *it++->second;
    if (waiter.group && drained.contains(*waiter.group)) continue;
    const auto retry = waiter.retry;  // It may leave the line, which destroys the original.
    retry();
    if (line.waiting.contains(ticket) && waiter.group) drained.insert(*waiter.group);
    it = line.waiting.upper_bound(ticket);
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
