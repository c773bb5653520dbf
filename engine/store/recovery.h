#pragma once

#include <cstdint>
#include <string_view>

#include "engine/store/snapshot.h"

namespace shmstream::engine {

/// The stream as it is on disk: the newest state, and the entries that were written after it. It
/// reads no others, and changes nothing, so a kill or a power loss during it is harmless.
Snapshot recover(std::string_view name, const DataDir& directory, Disk& disk);

/// A state for log files whose own is lost: no groups, and every entry that the files still hold.
Snapshot salvage(std::string_view name, const DataDir& directory, Snapshot::Facts defaults);

}  // namespace shmstream::engine
