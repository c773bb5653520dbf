#pragma once

// Where clean blocks come from: growth, recycling, and failing those, back-pressure.

#include <cstdint>
#include <string>

#include "engine/log/session.h"

namespace shmstream::engine {

/// Whether the stream may take `blocks` clean blocks now.
bool has_room(Transaction& tx, const Region& region, std::uint32_t blocks);

/// Takes one more block from the file system, if the ceiling and the file system allow.
bool grow_pool(Session& session);

/// Tries every way of getting one more clean block, cheapest first, without waiting.
bool make_room(Session& session);

/// Makes room, or waits a while for it. False once the deadline has passed with none made.
bool await_room(Session& session, std::uint32_t blocks, shm::Deadline& deadline);

/// Why make_room() can do nothing, and the remedy. Unless `certain`, it is empty when it could.
std::string why_full(Session& session, bool certain);

}  // namespace shmstream::engine
