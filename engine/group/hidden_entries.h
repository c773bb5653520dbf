#pragma once

// A cursor that is set above the top hides the entries that then land below it. They are not missed
// when they are dropped, but by then their IDs are gone. So whoever drops entries first moves such
// cursors on, and so does whoever sets one, for a trim that was already under way.

#include "engine/log/session.h"

namespace shmstream::engine {

/// Moves each cursor past the entries so far that it hides.
void pass_hidden_entries(Session& session);

}  // namespace shmstream::engine
