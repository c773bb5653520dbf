#pragma once

#include "harness/spec.h"

#include <array>
#include <bit>
#include <cstdint>
#include <string_view>
#include <vector>

namespace shmbench {

struct Metric {
  std::string_view name;
  double value;
};
using Metrics = std::vector<Metric>;

Metrics rate(std::uint64_t entries, Nanos elapsed);
double median(std::vector<double> values);

/// Latencies in fixed memory: exact up to a microsecond, and within 0.2% above.
class Histogram {
 public:
  void record(Nanos latency) {
    const auto nanos = static_cast<std::uint64_t>(latency.count());
    const auto shift = static_cast<unsigned>(std::bit_width(nanos >> exact_bits));
    ++counts_[shift * octave + (nanos >> shift)];
    if (nanos > max_) max_ = nanos;
  }

  /// Repeats `step` for `duration`, and at least once, with one reading of the clock between steps.
  template <typename Step>
  void record_for(Nanos duration, const Step& step) {
    auto before = Clock::now();
    const auto end = before + duration;
    do {
      step();
      const auto after = Clock::now();
      record(after - before);
      before = after;
    } while (before < end);
  }

  /// p50_ns, p99_ns and p999_ns.
  [[nodiscard]] Metrics percentiles() const;
  [[nodiscard]] Metric max() const { return {"max_ns", static_cast<double>(max_)}; }

 private:
  static constexpr unsigned exact_bits = 10;
  static constexpr std::size_t octave = std::size_t{1} << (exact_bits - 1);

  [[nodiscard]] double per_mille(std::uint64_t part) const;

  std::array<std::uint64_t, (64 - exact_bits + 2) * octave> counts_{};
  std::uint64_t max_ = 0;
};

}  // namespace shmbench
