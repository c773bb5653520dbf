#include "harness/cores.h"

#include "harness/failure.h"
#include "harness/metrics.h"

#include <sched.h>

#include <algorithm>
#include <atomic>
#include <initializer_list>
#include <thread>

namespace shmbench {
namespace {

std::vector<int>& chosen_cores() {
  static std::vector<int> cores;
  return cores;
}

void run_on(std::initializer_list<int> cores) {
  cpu_set_t set{};
  for (const int core : cores) CPU_SET(core, &set);
  checked(sched_setaffinity(0, sizeof set, &set), "sched_setaffinity");
}

}  // namespace

void choose_cores(std::vector<int> cores) {
  cpu_set_t allowed{};
  checked(sched_getaffinity(0, sizeof allowed, &allowed), "sched_getaffinity");
  for (const int core : cores) {
    if (!CPU_ISSET(core, &allowed)) fail("core {} is not one that this process may use", core);
  }
  for (int core = 0; core < CPU_SETSIZE && cores.size() < 2; ++core) {
    if (CPU_ISSET(core, &allowed)) cores.push_back(core);
  }
  if (cores.size() < 2 || cores[0] == cores[1]) fail("two different cores are needed");
  run_on({cores[0], cores[1]});
  chosen_cores() = std::move(cores);
}

void pin_to_core(std::size_t side) { run_on({chosen_cores().at(side)}); }

Nanos probe_cores() {
  constexpr unsigned samples = 31;
  constexpr unsigned trips = 64;
  // Lines differ in their distance from the cores, so each sample takes another.
  struct alignas(128) Line {
    std::atomic<unsigned> turn{0};
  };
  std::vector<Line> lines(samples);
  std::vector<double> nanos;

  const auto play = [&](unsigned side) {
    pin_to_core(side);
    for (Line& line : lines) {
      const auto start = Clock::now();
      for (unsigned mine = side; mine < 2 * trips; mine += 2) {
        while (line.turn.load(std::memory_order_acquire) != mine) {
        }
        line.turn.store(mine + 1, std::memory_order_release);
      }
      if (side == 0) nanos.push_back(static_cast<double>((Clock::now() - start).count()) / trips);
    }
  };
  {
    const std::jthread first(play, 0U);
    const std::jthread second(play, 1U);
  }
  return Nanos{static_cast<Nanos::rep>(median(nanos))};
}

void lag(const Spec& spec) {
  if (spec.crowded()) {
    std::this_thread::yield();
    return;
  }
  // Fitted to Aeron's best rates: 100 us at 32 bytes, 43 at 64, 5 at 256. Small entries need the
  // longest, or the reader catches up and then contends for every line; large ones would fill the
  // window meanwhile.
  const std::size_t frame = spec.size + 32;
  const Nanos pause{std::clamp<std::size_t>(400'000'000 / (frame * frame), 2'000, 100'000)};
  for (const auto end = Clock::now() + pause; Clock::now() < end;) relax();
}

}  // namespace shmbench
