#include "tests/support/wall_clock.h"

#include <dlfcn.h>

#include <atomic>
#include <ctime>

namespace {

std::atomic<std::time_t> wall_clock_offset{0};

}  // namespace

// The program's own definition comes before the C library's.
// NOLINTNEXTLINE(readability-inconsistent-declaration-parameter-name)
extern "C" int clock_gettime(clockid_t clock, timespec* time) noexcept {
  static const auto real =
      reinterpret_cast<decltype(&clock_gettime)>(dlsym(RTLD_NEXT, "clock_gettime"));
  const int result = real(clock, time);
  if (clock == CLOCK_REALTIME) time->tv_sec += wall_clock_offset.load(std::memory_order_relaxed);
  return result;
}

void shmstream::test::ClockShift::step(std::chrono::seconds by) {
  total_ += by;
  wall_clock_offset += by.count();
}
