#pragma once

#include <algorithm>
#include <array>
#include <chrono>
#include <cstdint>

#include "shm/cpu.h"

namespace shmstream::shm {

/// The true wall-clock millisecond, for the price of a cycle counter: the real clock is read only
/// when the millisecond may have ended. For one thread.
class WallClock {
 public:
  std::uint64_t now_ms() {
    const std::uint64_t now = cycles();
    if (now - read_at_ >= good_for_) [[unlikely]] {
      refresh(now);
    }
    return ms_;
  }

  /// Whether the last answer of now_ms() still holds.
  [[nodiscard]] bool unchanged() const { return cycles() - read_at_ < good_for_; }

 private:
  [[gnu::noinline]] void refresh(std::uint64_t now) {
    constexpr std::uint64_t ns_per_ms = 1'000'000;
    const std::chrono::nanoseconds wall = std::chrono::system_clock::now().time_since_epoch();
    const auto ns = static_cast<std::uint64_t>(std::max<std::int64_t>(wall.count(), 0));
    ms_ = ns / ns_per_ms;
    read_at_ = now;
    good_for_ = (ns_per_ms - ns % ns_per_ms) * rate_ / 1000;
    if (ns - sampled_ns_ >= ns_per_ms) sample_rate(ns);
  }

  // Too low a rate costs only more readings. A step of the clock or a preemption can make a sample
  // too high, but then not its neighbours as well.
  void sample_rate(std::uint64_t ns) {
    const std::uint64_t sample = (read_at_ - sampled_at_) / ((ns - sampled_ns_) / 1000);
    rate_ = std::max(std::min({sample, samples_[0], samples_[1]}) / 8 * 7,
                     min_cycles_per_microsecond());
    samples_ = {sample, samples_[0]};
    sampled_at_ = read_at_;
    sampled_ns_ = ns;
  }

  std::uint64_t ms_ = 0;
  std::uint64_t read_at_ = 0;
  std::uint64_t good_for_ = 0;
  /// A lower bound on the cycles in a microsecond.
  std::uint64_t rate_ = min_cycles_per_microsecond();
  std::array<std::uint64_t, 2> samples_{};
  std::uint64_t sampled_at_ = 0;
  std::uint64_t sampled_ns_ = 0;
};

/// A local timeout. It starts when it is first asked, so a call that never waits reads no clock.
class Deadline {
 public:
  using Duration = std::chrono::nanoseconds;

  explicit Deadline(Duration timeout) : timeout_(timeout) {}

  Duration remaining() {
    if (timeout_ <= Duration::zero()) return Duration::zero();
    if (timeout_ == Duration::max()) return timeout_;
    const auto now = std::chrono::steady_clock::now();
    if (!started_) start_ = now;
    started_ = true;
    return std::max(timeout_ - (now - start_), Duration::zero());
  }

  /// Whether it never allowed any waiting.
  [[nodiscard]] bool is_zero() const { return timeout_ <= Duration::zero(); }
  bool passed() { return remaining() == Duration::zero(); }

 private:
  Duration timeout_;
  std::chrono::steady_clock::time_point start_;
  bool started_ = false;
};

/// Spins until `ready()` or for about `limit`, and says which.
template <class Ready>
bool spin_until(Deadline::Duration limit, Ready&& ready) {
  constexpr int turns_per_clock_read = 16;
  Deadline deadline(limit);
  do {
    for (int turn = 0; turn < turns_per_clock_read; ++turn) {
      if (ready()) return true;
      relax();
    }
  } while (!deadline.passed());
  return false;
}

}  // namespace shmstream::shm
