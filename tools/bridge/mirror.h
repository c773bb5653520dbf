#pragma once

#include <chrono>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>

#include "tools/bridge/bridge.h"
#include "tools/bridge/side.h"
#include "tools/io/progress.h"

namespace shmctl {

/// Copies a source to a target, whichever of the two is Redis.
///
/// It keeps no record of its own: the target's top ID is its place. The target's count of entries
/// ever added is kept equal to the source's count at that ID. So a source that has dropped more
/// than that count has dropped something that the target never got.
class Mirror {
 public:
  Mirror(Side& source, Side& target, const BridgeOptions& options)
      : source_(source), target_(target), options_(options) {}

  /// Returns when done or stopped, and otherwise reconnects.
  Bridged run();

 private:
  using Clock = std::chrono::steady_clock;

  void follow();
  void copy_up_to(Tip goal);
  void check_no_gap();
  void confirm();
  void count_landed();
  void wait_for_more();
  void back_off(const Interrupted& cause);

  Side& source_;
  Side& target_;
  const BridgeOptions& options_;
  ProgressMeter meter_{"bridge"};

  /// Where the target is once all that was sent has landed.
  Tip tip_;
  /// Nothing up to here is left to copy. It is above tip_ where the source has a hole.
  shmstream::Id covered_;
  /// Entries of the hole after tip_ that are known to be lost, and were let go.
  std::uint64_t skipped_ = 0;
  /// How many entries to read at a time.
  std::size_t count_ = Chunk::first_count;
  /// Entries sent, and those of them that are known to have landed.
  std::uint64_t sent_ = 0;
  Bridged landed_;

  /// Set from a failure until the next progress.
  std::optional<Clock::time_point> failing_since_;
  bool moved_ = false;
  std::string last_failure_;
  std::chrono::milliseconds delay_{0};
};

}  // namespace shmctl
