#pragma once

// Brings blocks back to the pool: wipes them once no pin is left, and cleans up after the dead.

#include <span>

#include "engine/log/session.h"

namespace shmstream::engine {

enum class Wipe : std::uint8_t {
  /// Only slots must be zero. The next segments will have about as many as the current one.
  slots,
  /// For a reader with time to spare: it saves the next producer work (line_claimer.h).
  whole,
};

/// The most chains that one call of wipe() takes.
inline constexpr std::size_t chains_per_wipe = 4;

/// Wipes loose chains that the session holds and makes them clean, but parks those that are pinned.
/// Returns whether any came clean.
bool wipe(Session& session, std::span<const Ref<shm::Block>> chains, Wipe how = Wipe::slots);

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
