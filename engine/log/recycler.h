#pragma once

// Brings blocks back to the pool: wipes them once no pin is left, and cleans up after the dead.

#include "engine/log/session.h"

namespace shmstream::engine {

/// Wipes a loose chain that the session holds and makes it clean, or parks it if it is pinned.
/// Returns whether it came clean.
bool wipe(Session& session, Ref<shm::Block> chain, bool thoroughly = false);

/// A parked chain whose pins have gone, if there is one.
Ref<shm::Block> unpinned_parked(Transaction& tx, const Region& region);

/// Wipes one such chain.
bool wipe_parked(Session& session);

/// Finishes what a seat's last tenant left, and drops its pins. The caller owns the seat.
void settle_seat(Session& session, shm::Seat& seat);

/// Decides the fate of the blocks that `seat` holds. Those of a large record that was published
/// join its segment, and the others are parked.
void settle_blocks(Session& session, shm::Seat& seat);

/// Frees the seats of dead processes. With `pinning_only`, just those that keep blocks from reuse.
/// Returns whether it found any.
bool reap_seats(Session& session, bool pinning_only);

}  // namespace shmstream::engine
