#include "engine/log/doorbell.h"

#include <sys/eventfd.h>

#include <array>

#include "engine/log/rollover.h"
#include "shm/quiet_thread.h"

namespace shmstream::engine {

Doorbell::Doorbell(std::shared_ptr<Host> host)
    : host_(std::move(host)),
      session_(*host_, SeatKind::call),
      event_(eventfd(1, EFD_CLOEXEC | EFD_NONBLOCK)) {
  with_system_errors(session_.region().name(), [&] {
    if (!event_) shm::throw_errno("cannot make an eventfd");
    thread_ = shm::start_quiet_thread("shmstream-poll", [this] { run(); });
  });
}

Doorbell::~Doorbell() {
  {
    const std::scoped_lock lock(mutex_);
    stopping_ = true;
  }
  changed_.notify();
  thread_.join();
}

void Doorbell::renew_after_fork(std::unique_ptr<Doorbell>& doorbell) {
  if (!doorbell || !doorbell->session_.forked()) return;
  auto fresh = std::make_unique<Doorbell>(doorbell->host_);
  discard(doorbell);
  doorbell = std::move(fresh);
}

void Doorbell::discard(std::unique_ptr<Doorbell>& doorbell) {
  if (doorbell && doorbell->session_.forked()) {
    // Its thread and its mutex belong to the parent, so only what it refers to can be let go.
    Doorbell* inherited = doorbell.release();
    inherited->event_ = {};
    inherited->host_.reset();
  }
  doorbell.reset();
}

void Doorbell::arm(Sighting seen, Timeout due) {
  {
    const std::scoped_lock lock(mutex_);
    eventfd_t count = 0;
    if (!armed_) eventfd_read(event_.get(), &count);
    // A thread that already waits for the same thing need not wake.
    const bool same = armed_ && armed_->position == seen.position &&
                      armed_->events == seen.events && due == forever;
    armed_ = seen;
    due_ = shm::Deadline(due);
    if (same) return;
  }
  changed_.notify();
}

void Doorbell::arm_at_tail() {
  Sighting seen;
  {
    const std::scoped_lock lock(mutex_);
    seen = {session_.tail().position, session_.glance().events()};
  }
  arm(seen, forever);
}

void Doorbell::ring() {
  armed_.reset();
  eventfd_write(event_.get(), 1);
}

void Doorbell::run() {
  Header& header = session_.region().header();
  for (;;) {
    std::array<shm::Signal::Ticket, 2> tickets{changed_.prepare()};
    std::unique_lock lock(mutex_);
    if (stopping_) return;
    if (!armed_) {
      lock.unlock();
      shm::Signal::wait(tickets[0], std::chrono::hours{1});
      continue;
    }
    tickets[1] = (armed_->durable_only ? header.durable : header.appended.common()).prepare();
    try {
      watch_for_orphan(session_);
      const Position tail = session_.tail().position;
      if ((armed_->durable_only ? session_.glance().mark() : tail) > armed_->position ||
          session_.glance().events() != armed_->events || due_.passed()) {
        ring();
      }
    } catch (const std::exception&) {
      // The read that follows meets the same failure, where the user can see it.
      ring();
    }
    if (!armed_) continue;
    const Timeout nap = std::min(due_.remaining(), slow_tick);
    lock.unlock();
    shm::Signal::wait_any(tickets, nap);
  }
}

}  // namespace shmstream::engine
