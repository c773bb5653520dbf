// Kills and stops each operation at each of its points.
//
// By default it tries a dozen evenly spaced points for each operation and fault.
// SHMSTREAM_STEP_STRIDE=N tries every Nth point instead, so 1 tries them all. --gtest_random_seed
// shifts the choice: N seeds in a row cover every point.

#include <fmt/core.h>
#include <gtest/gtest.h>
#include <sched.h>

#include <cstdlib>

#include "tests/stepping/experiment.h"

namespace stepping {
namespace {

std::size_t stride_for(std::size_t points) {
  const char* text = std::getenv("SHMSTREAM_STEP_STRIDE");
  return std::max(text != nullptr ? std::stoul(text) : (points + 11) / 12, 1UL);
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
    const std::size_t stride = stride_for(points.size());
    const std::size_t first = (GTEST_FLAG_GET(random_seed) + static_cast<int>(fault)) % stride;
    std::size_t tried = 0;
    std::size_t reached = 0;
    for (std::size_t i = first; i < points.size(); i += stride, ++tried) {
      try {
        reached += experiment.attempt(fault, points[i]) ? 1 : 0;
      } catch (const std::exception& error) {
        throw std::runtime_error(fmt::format("{} at point {} of {}: {}",
                                             names[static_cast<std::size_t>(fault)], i,
                                             points.size(), error.what()));
      }
    }
    // A few come only in some runs: malloc's system calls.
    EXPECT_GE(reached, tried / 2);
    return reached;
  }
};

TEST_P(Stepping, Survives) {
  Experiment experiment(GetParam());
  const std::size_t kills = try_points(experiment, Fault::kill);
  const std::size_t pauses = try_points(experiment, Fault::pause);
  const std::size_t laps = try_points(experiment, Fault::lap);
  EXPECT_FALSE(experiment.points(Fault::kill).empty());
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
