#include "harness/comparison.h"

#include "harness/failure.h"
#include "harness/process.h"

#include <algorithm>

namespace shmbench {
namespace {

void take_turn(const Contender& contender, const Probe& probe, std::vector<Result>& results) {
  check_interrupt();
  const std::string_view placement = probe();
  Metrics metrics;
  try {
    metrics = contender.run();
  } catch (const std::exception& error) {
    fail("{}: {}", contender.system, error.what());
  }
  if (probe() != placement) return;

  for (const Metric& metric : metrics) {
    auto result = std::ranges::find_if(results, [&](const Result& known) {
      return known.placement == placement && known.metric == metric.name;
    });
    if (result == results.end()) {
      result = results.insert(result, {contender.system, placement, metric.name, {}});
    }
    result->values.push_back(metric.value);
  }
}

}  // namespace

std::vector<Result> compare(const std::vector<Contender>& contenders, std::size_t rounds,
                            const Probe& probe) {
  constexpr std::size_t further_turns = 30;
  std::vector<std::vector<Result>> kept(contenders.size());
  for (std::size_t round = 0; round < rounds + further_turns; ++round) {
    for (std::size_t i = 0; i < contenders.size(); ++i) {
      if (round < rounds || kept[i].empty()) take_turn(contenders[i], probe, kept[i]);
    }
  }

  std::vector<Result> results;
  for (std::size_t i = 0; i < contenders.size(); ++i) {
    if (kept[i].empty()) fail("{}: the placement changed during every run", contenders[i].system);
    results.insert(results.end(), kept[i].begin(), kept[i].end());
  }
  std::ranges::stable_sort(results, std::greater{}, &Result::placement);
  return results;
}

}  // namespace shmbench
