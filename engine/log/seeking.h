#pragma once

// From the places that users name to positions.

#include <shmstream/reader.h>

#include "engine/log/session.h"

namespace shmstream::engine {

/// The position that follows `from`, and the last ID that it skips.
Tail resolve(Session& session, From from);
/// The position that follows the ID `skip`, which hides `entry`.
Position pass_hidden(Session& session, const Entry& entry, Id skip);

}  // namespace shmstream::engine
