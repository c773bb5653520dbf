#include "tests/stepping/clock.h"

#include <dlfcn.h>

#include <atomic>
#include <ctime>

namespace stepping {
namespace {

std::atomic<std::int64_t> skipped_seconds{0};
std::atomic<bool> steady_is_held{false};
timespec held_time;

int read_clock(clockid_t clock, timespec* time) {
  static const auto real =
      reinterpret_cast<decltype(&clock_gettime)>(dlsym(RTLD_NEXT, "clock_gettime"));
  if (clock == CLOCK_REALTIME) {
    *time = {wall_ms / 1000, 0};
  } else if (clock == CLOCK_MONOTONIC && steady_is_held.load(std::memory_order_acquire)) {
    *time = held_time;
  } else if (real(clock, time) != 0) {
    return -1;
  } else if (clock == CLOCK_MONOTONIC) {
    time->tv_sec += skipped_seconds.load(std::memory_order_relaxed);
  }
  return 0;
}

}  // namespace

void hold_steady_clock(bool held) {
  if (held) read_clock(CLOCK_MONOTONIC, &held_time);
  steady_is_held.store(held, std::memory_order_release);
}

void skip_ahead(std::chrono::seconds time) {
  skipped_seconds.fetch_add(time.count(), std::memory_order_relaxed);
}

}  // namespace stepping

// NOLINTNEXTLINE(readability-inconsistent-declaration-parameter-name)
extern "C" int clock_gettime(clockid_t clock, timespec* time) noexcept {
  return stepping::read_clock(clock, time);
}
