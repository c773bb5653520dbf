#include "tests/chaos/worker.h"

#include <csignal>
#include <system_error>
#include <thread>

namespace chaos {
namespace {

timer_t make_timer(int signal) {
  sigevent event{};
  event.sigev_notify = SIGEV_SIGNAL;
  event.sigev_signo = signal;
  timer_t timer{};
  if (timer_create(CLOCK_MONOTONIC, &event, &timer) != 0) {
    throw std::system_error(errno, std::generic_category(), "timer_create");
  }
  return timer;
}

void set_timer(timer_t timer, std::chrono::nanoseconds delay) {
  const itimerspec once{{}, {0, delay.count()}};
  timer_settime(timer, 0, &once, nullptr);
}

}  // namespace

Worker::Worker(const Plan& plan, Board& board, std::size_t index, std::uint64_t life)
    : plan_(plan),
      board_(board),
      index_(index),
      dice_((plan.seed * roles.size() + index) << 20U | life),
      killer_(make_timer(SIGKILL)),
      stopper_(make_timer(SIGSTOP)) {}

void Worker::run() {
  constexpr std::array jobs{produce, follow, consume, tend};
  for (bool finished = false; !finished;) {
    keep_pace();
    tempt_fate(8);
    shmstream::Options options = plan_.options;
    options.io = dice_.one_in(2) ? shmstream::IoMethod::io_uring : shmstream::IoMethod::pwrite;
    const auto stream = shmstream::Stream::open(stream_name, options);
    finished = jobs[static_cast<std::size_t>(role().job)](*this, stream);
    tempt_fate(3);
  }
}

void Worker::step() {
  keep_pace();
  tempt_fate(role().job == Role::Job::producer ? 400 : 60);
}

void Worker::keep_pace() const {
  constexpr std::chrono::milliseconds beat{100};
  const Clock::duration into = Clock::now().time_since_epoch() % beat;
  if (phase() == Phase::storm && into > beat * plan_.duty / 100) {
    std::this_thread::sleep_for(beat - into);
  }
}

void Worker::tempt_fate(std::uint32_t chances) {
  if (phase() != Phase::storm || !dice_.one_in(chances)) return;
  const std::chrono::nanoseconds delay{1000 + 500 * dice_.scale(10) + dice_.below(500)};
  if (dice_.one_in(2)) return set_timer(stopper_, delay);
  if (history().doomed_at.load(std::memory_order_relaxed) != Clock::time_point{}) return;
  history().doomed_at.store(Clock::now() + delay, std::memory_order_relaxed);
  set_timer(killer_, delay);
}

}  // namespace chaos
