#pragma once

// Waiting for the checkpointer, wherever it runs. A failing disk throws Errc::io.

#include <shmstream/info.h>

#include "engine/log/session.h"

namespace shmstream::engine {

/// Waits for the entries up to `id` to be durable. False after the timeout.
bool await_mark(Session& session, Id id, Timeout timeout);

/// Waits for everything so far to be durable. False after the timeout.
bool await_sync(Session& session, Timeout timeout);

DurabilityInfo describe_durability(Session& session);

}  // namespace shmstream::engine
