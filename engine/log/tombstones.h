#pragma once

// Deleted entries. Their bytes stay until their segment or file goes.

#include <cstdint>

#include "engine/log/session.h"

namespace shmstream::engine {

/// Positions from a given one up to `end` that are all live, or all not.
struct Stretch {
  Position end;
  bool live;
};

/// It knows nothing of the tail: a position not yet appended counts as live.
Stretch stretch_at(Transaction& tx, Position position);

/// Deletes the positions of `range`, which are all live. Leading deletions move the head.
void bury(Transaction& tx, Tombstone range);

/// Deletes whatever is live in `range`.
void bury_all(Session& session, Tombstone range);

/// The live entries from `from` up to the tail, which was `tail` before the transaction.
std::uint64_t count_live(Transaction& tx, Position from, Position tail);

}  // namespace shmstream::engine
