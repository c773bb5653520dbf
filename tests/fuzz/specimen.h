#pragma once

// The valid streams that the fuzzers damage, and what is then done with them.

#include "tests/durability/site.h"

namespace shmstream::test {

/// Adds some of everything that a stream can hold, with IDs in the milliseconds from `ms` on.
void populate(const Stream& stream, std::uint64_t ms);

/// A data directory with two log files.
struct Specimen {
  Specimen();

  Files files;
  std::string state_name;
  std::vector<std::string> log_names;
  /// From before the first entry.
  std::string early_state;
};

/// Opens the site's stream, and makes every call on it. Any of them may throw Error, and nothing
/// else. With `checkpoint` it also takes the checkpointer's role, and repairs.
void make_every_call(const Site& site, bool checkpoint);

}  // namespace shmstream::test
