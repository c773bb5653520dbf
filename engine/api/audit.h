#pragma once

#include "engine/log/session.h"

namespace shmstream::engine {

/// Checks that the heap's structures agree, and that every record and block is accounted for.
/// Throws Errc::damaged if not, or Errc::busy if the stream never holds still for long enough.
void audit_region(Session& session);

}  // namespace shmstream::engine
