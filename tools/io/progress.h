#pragma once

#include <chrono>
#include <cstdint>
#include <string>
#include <string_view>

namespace shmctl {

/// One line on standard error that shows how long work is going. It appears only at a terminal and
/// only once the work has lasted a moment, and the destructor wipes it.
class ProgressMeter {
 public:
  enum class Unit : std::uint8_t { entries, bytes };

  explicit ProgressMeter(std::string_view label, Unit unit = Unit::entries);
  ProgressMeter(const ProgressMeter&) = delete;
  ProgressMeter& operator=(const ProgressMeter&) = delete;
  ~ProgressMeter() { clear(); }

  /// It reads the clock, so call it for each batch, not each entry. A `total` of 0 is unknown.
  void update(std::uint64_t done, std::uint64_t total = 0);
  /// Wipes the line, before other output. The next update draws it again.
  void clear();

 private:
  using Clock = std::chrono::steady_clock;

  [[nodiscard]] std::string amount(double value) const;

  std::string label_;
  Unit unit_;
  bool terminal_;
  bool shown_ = false;
  Clock::time_point started_ = Clock::now();
  Clock::time_point drawn_ = started_;
};

}  // namespace shmctl
