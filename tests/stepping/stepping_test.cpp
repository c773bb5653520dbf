// Kills and stops each operation at each of its points.
//
// SHMSTREAM_STEP_POINTS says how many points to try for each operation and fault: a number, or
// "all". They are evenly spaced, from an offset that --gtest_random_seed changes.

#include <fmt/core.h>
#include <gtest/gtest.h>
#include <sched.h>

#include <cstdlib>
#include <random>

#include "tests/stepping/experiment.h"

namespace stepping {
namespace {

std::size_t points_to_try() {
  const char* text = std::getenv("SHMSTREAM_STEP_POINTS");
  if (text == nullptr) return 12;
  return text == std::string_view{"all"} ? unlimited : std::max(std::stoul(text), 1UL);
}

class Stepping : public testing::TestWithParam<Operation> {
 protected:
  static void SetUpTestSuite() {
    // What is on disk after a power cut is not at stake here, so no sync need reach one.
    setenv("TMPDIR", "/dev/shm", 1);
    // The tracer and its child take turns, and waking another core costs more than a turn does.
    cpu_set_t cores{};
    CPU_SET(sched_getcpu(), &cores);
    sched_setaffinity(0, sizeof cores, &cores);
  }

  /// Returns how many points it tried.
  static std::size_t try_points(Experiment& experiment, Fault fault) {
    constexpr std::array names{"kill", "pause", "lap"};
    const std::vector<Point> points = experiment.points(fault);
    const std::size_t stride = (points.size() - 1) / points_to_try() + 1;
    std::seed_seq seed{GTEST_FLAG_GET(random_seed), static_cast<int>(fault)};
    std::size_t tried = 0;
    std::size_t reached = 0;
    for (std::size_t i = std::mt19937(seed)() % stride; i < points.size(); i += stride, ++tried) {
      try {
        reached += experiment.attempt(fault, points[i]) ? 1 : 0;
      } catch (const std::exception& error) {
        throw std::runtime_error(fmt::format("{} at point {} of {}: {}",
                                             names[static_cast<std::size_t>(fault)], i,
                                             points.size(), error.what()));
      }
    }
    // A few system calls are malloc's, and come only in some runs.
    EXPECT_GE(2 * reached, tried);
    return reached;
  }
};

TEST_P(Stepping, Survives) {
  Experiment experiment(GetParam());
  const std::size_t kills = try_points(experiment, Fault::kill);
  const std::size_t pauses = try_points(experiment, Fault::pause);
  const std::size_t laps = try_points(experiment, Fault::lap);
  EXPECT_GT(std::min({kills, pauses, laps}), 0);
  fmt::print("{}: {} of {} kill points; {} pauses and {} laps of {} stop points\n", GetParam().name,
             kills, experiment.points(Fault::kill).size(), pauses, laps,
             experiment.points(Fault::lap).size());
}

const auto by_name = testing::PrintToStringParamName();

INSTANTIATE_TEST_SUITE_P(Log, Stepping, testing::ValuesIn(log_operations()), by_name);
INSTANTIATE_TEST_SUITE_P(Group, Stepping, testing::ValuesIn(group_operations()), by_name);
INSTANTIATE_TEST_SUITE_P(Stream, Stepping, testing::ValuesIn(stream_operations()), by_name);

}  // namespace
}  // namespace stepping
