#pragma once

// When the members of a group share a hot stream, waking them costs its producers more than the
// reading does, and so do members that take turns to drain it. So while it is hot they nap on a
// timer in place of the signal, and one that the others can do without naps before it reads again.

#include <algorithm>
#include <chrono>
#include <cstdint>
#include <thread>
#include <utility>

#include "engine/region/position.h"
#include "shm/cpu.h"

namespace shmstream::engine {

class TeamPace {
 public:
  static void nap(std::chrono::nanoseconds most) {
    // Long beside a sleep and a wake, and short beside the time that a hot stream takes to fill.
    constexpr std::chrono::nanoseconds length = std::chrono::microseconds{500};
    std::this_thread::sleep_for(std::min(most, length));
  }

  /// This member has taken the entries from `first` to `end`, and with `drained` left none.
  void note_turn(Position first, Position end, bool drained) {
    const std::uint64_t now = shm::cycles();
    if (const std::uint64_t elapsed = now - window_start_; elapsed >= shm::cycles_in(window_ns)) {
      const bool hot = elapsed < shm::cycles_in(distance(window_first_, end) * hot_ns_per_entry);
      hot_until_ = hot ? now + shm::cycles_in(cooling_ns) : 0;
      window_start_ = now;
      window_first_ = end;
    }
    const bool shared = std::exchange(last_end_, end) != first;
    // After a nap it takes the place of the member that it finds at work, which will see this turn.
    spare_ = !std::exchange(spare_, false) && shared && drained && now < hot_until_;
  }

  [[nodiscard]] bool hot() const { return hot_until_ != 0 && shm::cycles() < hot_until_; }
  /// Whether the others keep up without this member.
  [[nodiscard]] bool spare() const { return spare_ && hot(); }

 private:
  static constexpr std::uint64_t hot_ns_per_entry = 250;
  /// A burst that is shorter than this does not make a stream hot.
  static constexpr std::uint64_t window_ns = 2'000'000;
  static constexpr std::uint64_t cooling_ns = 3 * window_ns;

  Position window_first_ = Position::end_of_time;
  std::uint64_t window_start_ = 0;
  std::uint64_t hot_until_ = 0;
  Position last_end_{};
  bool spare_ = false;
};

}  // namespace shmstream::engine
