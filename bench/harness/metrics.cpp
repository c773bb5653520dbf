#include "harness/metrics.h"

#include <algorithm>
#include <numeric>

namespace shmbench {

Metrics rate(std::uint64_t entries, Nanos elapsed) {
  const double seconds = std::chrono::duration<double>(elapsed).count();
  return {{"msgs_per_s", static_cast<double>(entries) / seconds}};
}

double median(std::vector<double> values) {
  std::ranges::sort(values);
  return std::midpoint(values[(values.size() - 1) / 2], values[values.size() / 2]);
}

Metrics Histogram::percentiles() const {
  return {{"p50_ns", per_mille(500)}, {"p99_ns", per_mille(990)}, {"p999_ns", per_mille(999)}};
}

double Histogram::per_mille(std::uint64_t part) const {
  const std::uint64_t total = std::accumulate(counts_.begin(), counts_.end(), std::uint64_t{0});
  const std::uint64_t rank = (total * part + 999) / 1000;
  std::size_t bucket = 0;
  for (std::uint64_t seen = counts_[0]; seen < rank; seen += counts_[bucket]) ++bucket;
  const std::size_t shift = std::max(bucket / octave, std::size_t{1}) - 1;
  return static_cast<double>((bucket - shift * octave) << shift);
}

}  // namespace shmbench
