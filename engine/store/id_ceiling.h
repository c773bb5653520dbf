#pragma once

// A power loss can take the newest entries with it. So that their IDs are never generated again,
// even if the clock has gone back, a millisecond above them is on disk before they are used, and
// recovery generates IDs above that. It is the name of an empty file: any process can add one, and
// the highest counts. The checkpointer keeps it ahead, so a producer syncs for it only after a long
// silence.

#include <cstdint>

#include "engine/log/session.h"
#include "engine/store/data_dir.h"

namespace shmstream::engine {

/// How far ahead a new ceiling lies. It is less than a reboot takes.
inline constexpr std::uint64_t ceiling_lead_ms = 4000;

void raise_ceiling(const Region& region, const DataDir& directory, Disk& disk, std::uint64_t ms);

/// For the last process to close a stream that is wholly durable: no ID can be lost, so recovery
/// may go on from the top ID.
void drop_ceiling(Session& session, const DataDir& directory, Disk& disk);

}  // namespace shmstream::engine
