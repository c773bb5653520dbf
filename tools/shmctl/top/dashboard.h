#pragma once

#include <cstddef>
#include <cstdint>
#include <deque>
#include <map>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "tools/shmctl/status/diagnosis.h"
#include "tools/shmctl/status/status.h"
#include "tools/shmctl/status/table.h"
#include "tools/shmctl/top/screen.h"

namespace shmctl {

/// How fast a counter has risen, sample by sample.
class RateHistory {
 public:
  void add(std::uint64_t count, shmstream::Time time);

  /// Per second, or "-" before the second sample.
  [[nodiscard]] std::string latest() const;
  /// The last `width` rates as bars, scaled to the highest of them.
  [[nodiscard]] std::string sparkline(std::size_t width) const;

 private:
  std::optional<std::uint64_t> count_;
  shmstream::Time time_;
  std::deque<double> rates_;
};

/// What `top` shows.
class Dashboard {
 public:
  explicit Dashboard(shmstream::Location location) : location_(std::move(location)) {}

  void update(std::vector<StreamStatus> statuses);
  /// Escaped, and no wider than `width`.
  [[nodiscard]] std::vector<StyledLine> lines(std::size_t width) const;

 private:
  /// A stream's name, and one of its groups or nothing.
  using Key = std::pair<std::string, std::optional<std::string>>;

  [[nodiscard]] Table stream_table(std::size_t spark_width) const;
  [[nodiscard]] Table group_table(std::size_t spark_width) const;

  shmstream::Location location_;
  std::vector<StreamStatus> statuses_;
  std::vector<Finding> findings_;
  std::map<Key, RateHistory> rates_;
};

}  // namespace shmctl
