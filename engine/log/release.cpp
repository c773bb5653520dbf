#include "engine/log/release.h"

#include <array>

#include "engine/log/dedup.h"
#include "engine/log/trim.h"

namespace shmstream::engine {
namespace {

struct Verdict {
  Obstacle obstacle;
  /// Whether the head moves past the segment as it leaves.
  bool trims = false;
};

/// Without `pressed`, only a segment that nobody can want any more may leave.
Verdict judge_oldest(Transaction& tx, Session& session, bool pressed) {
  const Region& region = session.region();
  const Position end = tx.get(log_root).oldest_end;
  if (end == Position::end_of_time) return {Obstacle::current};
  if (region.durable() && end > tx.get(mark_root).position) return {Obstacle::disk};
  bool trims = false;
  if (end > tx.get(bounds_root).head) {
    trims = region.retain() == Retain::consumed
                ? session.host().consumed_to(tx, end) >= end
                : pressed && region.retain() == Retain::latest &&
                      !(region.durable() && tx.get(limits_root).trims());
    if (!trims && !(pressed && region.durable())) return {Obstacle::retention};
  }
  return {dedup_scanned_to(tx) < end ? Obstacle::dedup : Obstacle::none, trims};
}

/// What one transaction has taken out of service.
struct Retired {
  std::array<Ref<shm::Block>, chains_per_wipe> chains;
  std::size_t count = 0;
  /// What keeps the next segment.
  Obstacle obstacle = Obstacle::none;
  /// Whether other chains await a wipe, such as those of these segments' large records.
  bool parked = false;
};

/// Several segments leave for the cache misses of one.
Retired retire_some(Transaction& tx, Session& session, bool pressed) {
  Retired retired;
  while (retired.count < (pressed ? 1 : retired.chains.size()) && tx.has_room() && !tx.doomed()) {
    const Verdict verdict = judge_oldest(tx, session, pressed);
    // Moving the groups' cursors on may have filled the transaction. The next judges afresh.
    if (!tx.has_room()) break;
    retired.obstacle = verdict.obstacle;
    if (verdict.obstacle != Obstacle::none) break;
    if (verdict.trims && !advance_head(tx, tx.get(log_root).oldest_end).arrived) break;
    const Ref<shm::Block> chain = SegmentTable(tx, session.region()).remove_oldest().block;
    tx.edit(pool_root).retire(tx, chain, session.seat_id());
    retired.chains[retired.count++] = chain;
  }
  retired.parked = retired.count != 0 && tx.get(pool_root).parked != 0;
  return retired;
}

/// Returns whether a block came clean. When pressed it stops at the first.
bool release(Session& session, bool pressed, Wipe how) {
  session.glance().prefetch_roots();
  for (bool freed = false;;) {
    const Retired retired =
        session.transact([&](Transaction& tx) { return retire_some(tx, session, pressed); });
    if (retired.count != 0) freed |= wipe(session, {retired.chains.data(), retired.count}, how);
    for (std::size_t i = 0; retired.parked && i < retired.count; ++i) freed |= wipe_parked(session);
    if (freed && pressed) return true;
    if (retired.obstacle == Obstacle::dedup) {
      absorb_keys(session);
    } else if (retired.obstacle != Obstacle::none) {
      return freed;
    }
  }
}

}  // namespace

bool release_segments(Session& session, Wipe how) { return release(session, false, how); }

bool release_oldest(Session& session) { return release(session, true, Wipe::slots); }

Obstacle obstacle_to_oldest(Transaction& tx, Session& session) {
  return judge_oldest(tx, session, true).obstacle;
}

}  // namespace shmstream::engine
