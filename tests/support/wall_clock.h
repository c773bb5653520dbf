#pragma once

#include <chrono>

namespace shmstream::test {

/// Moves the wall clock of this process, the engine's too, for as long as it lives. The program
/// must have wall_clock.cpp among its sources.
class ClockShift {
 public:
  explicit ClockShift(std::chrono::seconds by = {}) { step(by); }
  ClockShift(const ClockShift&) = delete;
  ClockShift& operator=(const ClockShift&) = delete;
  ~ClockShift() { step(-total_); }

  void step(std::chrono::seconds by);

 private:
  std::chrono::seconds total_{0};
};

}  // namespace shmstream::test
