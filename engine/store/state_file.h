#pragma once

// The state file: a Snapshot, twice over, so that damage to one copy loses nothing.

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

#include "engine/store/snapshot.h"

namespace shmstream::engine {

/// Returns the file's size.
std::uint64_t write_state(Disk& disk, const DataDir& directory, std::uint32_t epoch,
                          const Snapshot& snapshot);

struct LoadedState {
  /// Nothing if neither copy can be read.
  std::optional<Snapshot> snapshot;
  std::string file;
  /// What is wrong with the file, or empty.
  std::string problem;
};

/// Reads the newest state file. Throws Errc::version, about the stream `name`, for another format.
LoadedState read_state(std::string_view name, const DataDir& directory);

}  // namespace shmstream::engine
