#pragma once

// The two cores that every run uses, and how far apart they are just now.

#include "harness/spec.h"

#include <cstddef>
#include <vector>

namespace shmbench {

/// Confines this process and its children to the two `cores`: by default, its first two.
void choose_cores(std::vector<int> cores);

/// Pins the calling thread to chosen core 0 or 1. Threads that it started earlier keep both.
void pin_to_core(std::size_t side);

/// How long one cache line takes to go to the other core and back. It takes about a millisecond.
Nanos probe_cores();

/// One turn of a spinning wait.
inline void relax() {
#ifdef __x86_64__
  __builtin_ia32_pause();
#else
  asm volatile("yield");
#endif
}

/// What a reader does once it has drained a flood, so as to keep off the line being written.
void lag(const Spec& spec);

}  // namespace shmbench
