#pragma once

// Taking segments out of service, oldest first, as the retention mode allows. A consumer with time
// to spare does it ahead of need. Otherwise it falls to the producer that finds no clean block.

#include <cstdint>

#include "engine/log/recycler.h"
#include "engine/log/session.h"

namespace shmstream::engine {

/// Recycles the segments that nobody can want any more. Returns whether a block came clean.
bool release_segments(Session& session, Wipe how = Wipe::slots);

/// For want of room: recycles one that is wanted too, if it is on disk or may be overwritten.
bool release_oldest(Session& session);

enum class Obstacle : std::uint8_t { none, current, disk, retention, dedup };

/// What keeps release_oldest() from doing so.
Obstacle obstacle_to_oldest(Transaction& tx, Session& session);

}  // namespace shmstream::engine
