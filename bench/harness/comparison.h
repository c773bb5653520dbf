#pragma once

// Interleaved runs, each between two probes of the cores.

#include "harness/metrics.h"

#include <cstddef>
#include <functional>
#include <string_view>
#include <vector>

namespace shmbench {

struct Contender {
  std::string_view system;
  std::function<Metrics()> run;
};

/// One metric of one system, over the runs that it made in one placement.
struct Result {
  std::string_view system;
  std::string_view placement;
  std::string_view metric;
  std::vector<double> values;
};

/// Says "near" or "far".
using Probe = std::function<std::string_view()>;

/// Runs the contenders in turn, `rounds` times over. A run whose probes disagree is dropped. A
/// contender with no run left gets further turns.
std::vector<Result> compare(const std::vector<Contender>& contenders, std::size_t rounds,
                            const Probe& probe);

}  // namespace shmbench
