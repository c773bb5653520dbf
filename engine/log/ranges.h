#pragma once

#include <shmstream/batch.h>

#include <cstddef>

#include "engine/log/session.h"

namespace shmstream::engine {

/// Copies of up to `count` live entries from `first` to `last`, oldest first.
Batch read_range(Session& session, Id first, Id last, std::size_t count);
/// The same, newest first.
Batch read_reverse_range(Session& session, Id first, Id last, std::size_t count);

}  // namespace shmstream::engine
