#pragma once

// This program's clock_gettime(). The wall clock stands still, so that an operation takes the same
// steps and makes the same IDs each time it is run.

#include <chrono>
#include <cstdint>

namespace stepping {

inline constexpr std::uint64_t wall_ms = 1'800'000'000'000;

/// Stops or restarts this process's steady clock, which a tracer would otherwise make race.
void hold_steady_clock(bool held);

/// Moves this process's steady clock on, in place of waiting.
void skip_ahead(std::chrono::seconds time);

}  // namespace stepping
