#pragma once

// Appends report full while the disk still has room for every entry in memory, and for the state.

#include <cstdint>

#include "engine/region/region.h"
#include "engine/store/data_dir.h"

namespace shmstream::engine {

/// Tells producers how much of the log the disk has room for, and returns its free bytes.
std::uint64_t measure_disk(const Region& region, const DataDir& directory, Disk& disk,
                           std::uint64_t state_bytes);

}  // namespace shmstream::engine
