#pragma once

// One operation, tried under faults.
//
// The judge is the operation itself: a fault in its middle must lead to the same facts as that
// fault just before it, or just after it. Survivor checks what must hold in any case.

#include <array>
#include <cstdint>
#include <functional>
#include <optional>
#include <vector>

#include "tests/stepping/survivor.h"

namespace stepping {

enum class Fault : std::uint8_t {
  kill,   ///< Just after the point.
  pause,  ///< Just before it, while the rival acts.
  lap,    ///< Just before it, while the rival acts and the survivor laps the region.
};

class Experiment {
 public:
  explicit Experiment(Operation operation);

  /// For a kill, the stores and system calls. Otherwise the loads too.
  [[nodiscard]] std::vector<Point> points(Fault fault) const;

  /// Throws if a promise is broken. False if this run of the operation did not pass the point.
  bool attempt(Fault fault, const Point& point);

 private:
  class Trial;
  /// Brings the victim to where the fault strikes.
  using Approach = std::function<void(Tracee&)>;

  [[nodiscard]] Facts run(Fault fault, const Approach& approach) const;
  [[nodiscard]] Point find_decisive_store() const;
  void compare(Fault fault, const Facts& facts) const;

  struct Extremes {
    Facts before;
    Facts after;
  };

  Operation operation_;
  std::optional<Point> casualty_point_;
  std::array<Extremes, 3> extremes_;
  std::vector<Point> points_;
};

}  // namespace stepping
