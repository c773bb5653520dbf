#include "engine/log/tombstones.h"

#include <algorithm>

namespace shmstream::engine {

Stretch stretch_at(Transaction& tx, Position position) {
  const Bounds bounds = tx.get(bounds_root);
  if (position < bounds.head) return {bounds.head, false};
  const Ref<Tombstone> next = position < bounds.deleted_end
                                  ? tx.get(log_root).tombstones.after(tx, ordinal(position))
                                  : Ref<Tombstone>{};
  if (!next) return {Position::end_of_time, true};
  const Tombstone grave = tx.get(next);
  tx.require(grave.end > position, "a deletion is out of order");
  return grave.begin <= position ? Stretch{grave.end, false} : Stretch{grave.begin, true};
}

void bury(Transaction& tx, Tombstone range) {
  Bounds& bounds = tx.edit(bounds_root);
  auto& tombstones = tx.edit(log_root).tombstones;
  bounds.deleted += range.end - range.begin;
  bounds.deleted_end = std::max(bounds.deleted_end, range.end);
  // The one that ends where the range begins, then the one that begins where it ends.
  for (int neighbour = 0; neighbour < 2; ++neighbour) {
    const Ref<Tombstone> ref = tombstones.ceiling(tx, ordinal(range.begin));
    if (!ref || tx.get(ref).begin > range.end) break;
    const Tombstone grave = tx.get(ref);
    range = {std::min(range.begin, grave.begin), std::max(range.end, grave.end)};
    tombstones.erase(tx, ref);
    tx.destroy(ref);
  }
  if (range.begin == bounds.head) {
    bounds.head = range.end;
    bounds.deleted -= range.end - range.begin;
  } else {
    tombstones.insert(tx, tx.create(range));
  }
}

void bury_all(Session& session, Tombstone range) {
  session.stepwise(range.begin, [&](Transaction& tx, Position& from) {
    if (from >= range.end) return false;
    tx.need(shm::Need::vital);
    const Stretch stretch = stretch_at(tx, from);
    const Position end = std::min(stretch.end, range.end);
    if (stretch.live) bury(tx, {from, end});
    from = end;
    return true;
  });
}

std::uint64_t count_live(Transaction& tx, Position from, Position tail) {
  const Bounds bounds = tx.get(bounds_root);
  // An entry that has been deleted was appended, even if that was after `tail` was read.
  tail = std::max({tail, bounds.deleted_end, bounds.head});
  if (from <= bounds.head) return tail - bounds.head - bounds.deleted;
  std::uint64_t live = distance(from, tail);
  tx.get(log_root).tombstones.scan(tx, ordinal(from), [&](Ref<Tombstone>, const Tombstone& grave) {
    live -= grave.end - std::max(grave.begin, from);
    return true;
  });
  return live;
}

}  // namespace shmstream::engine
