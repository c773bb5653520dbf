#pragma once

#include <cstdint>

#include "shm/cpu.h"

namespace shmstream::engine {

/// Whether to wipe a block's data as well as its slots, when a consumer has only just read it.
///
/// Across dies that pays: lines that one core holds pass to the producer twice as fast as lines
/// that two hold. Within a die it is wasted. A producer tells which it has by how long a whole wipe
/// takes.
class WipePolicy {
 public:
  explicit WipePolicy(bool producer) : producer_(producer) {}

  [[nodiscard]] bool wants_whole() {
    if (skips_ == 0) return true;
    --skips_;
    return false;
  }

  void note_whole(std::uint32_t bytes, std::uint64_t cycles) {
    constexpr std::uint32_t bytes_per_ns_within_a_die = 36;
    constexpr std::uint32_t wipes_between_probes = 15;
    if (producer_ && cycles < shm::cycles_in(bytes / bytes_per_ns_within_a_die))
      skips_ = wipes_between_probes;
  }

 private:
  bool producer_;
  std::uint32_t skips_ = 0;
};

}  // namespace shmstream::engine
