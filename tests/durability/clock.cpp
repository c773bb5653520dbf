#include <dlfcn.h>

#include <atomic>
#include <ctime>

#include "tests/durability/helpers.h"

namespace {

std::atomic<std::int64_t> seconds_set_back{0};

}  // namespace

// The program's own definition comes before the C library's, for the engine too.
// NOLINTNEXTLINE(readability-inconsistent-declaration-parameter-name)
extern "C" int clock_gettime(clockid_t clock, timespec* time) noexcept {
  static const auto real =
      reinterpret_cast<int (*)(clockid_t, timespec*)>(dlsym(RTLD_NEXT, "clock_gettime"));
  const int result = real(clock, time);
  if (clock == CLOCK_REALTIME) time->tv_sec -= seconds_set_back.load(std::memory_order_relaxed);
  return result;
}

namespace shmstream::test {

ClockSetBack::ClockSetBack(std::chrono::seconds by) : by_(by) { seconds_set_back += by_.count(); }
ClockSetBack::~ClockSetBack() { seconds_set_back -= by_.count(); }

}  // namespace shmstream::test
