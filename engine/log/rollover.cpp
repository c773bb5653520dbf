#include "engine/log/rollover.h"

#include <algorithm>

#include "engine/log/recycler.h"
#include "engine/log/room.h"
#include "engine/log/trim.h"

namespace shmstream::engine {
namespace {

/// Splits a block between slots and data so that, if appends stay alike, both run out together.
std::uint32_t slot_capacity(std::uint32_t block_size, std::uint64_t runs, std::uint64_t data_bytes,
                            std::uint32_t upcoming_bytes) {
  const std::uint64_t alike = block_size * runs / (8 * runs + data_bytes + 1);
  const std::uint64_t most =
      std::min<std::uint64_t>((block_size - upcoming_bytes - 4 * shm::cache_line) / 8,
                              std::min(block_size / 16, Slot::max_entries));
  return static_cast<std::uint32_t>(
      std::min(std::max<std::uint64_t>(alike + alike / 64, block_size / 256), most));
}

/// Whether the block that the pool gives next is zero wherever `segment` would have a slot.
bool next_block_is_wiped(Transaction& tx, const Region& region, const Segment& segment) {
  std::byte* block = region.block(tx.get(tx.get(pool_root).clean).index);
  const std::uint32_t dirty_from = BlockHead::of(block).dirty_from.load(std::memory_order_relaxed);
  return dirty_from == 0 || dirty_from >= SegmentView::data_start(segment.slot_capacity);
}

/// Takes a clean block for `next` and makes it the current segment.
void install(Transaction& tx, const Region& region, Segment next) {
  next.block = tx.edit(pool_root).take(tx, 1);
  next.block_index = tx.get(next.block).index;
  SegmentTable(tx, region).add(next);
}

}  // namespace

void open_log(Session& session, Tail start) {
  const Region& region = session.region();
  if (!grow_pool(session)) region.exhausted(true);
  constexpr std::uint64_t typical_record = 72;
  Segment first{};
  first.slot_capacity =
      slot_capacity(region.geometry().block_size, 1, typical_record, 0) & Slot::max_entries;
  first.first = start.position;
  first.top_before = start.top;
  first.base_ms = std::max(start.top.ms, session.now_ms());
  session.transact([&](Transaction& tx) { install(tx, region, first); });
}

bool roll_over(Session& session, const SegmentView& full, Upcoming upcoming,
               shm::Deadline& deadline) {
  const std::uint64_t number = full.segment().number;
  session.glance().prefetch_roots();
  session.glance().prefetch_to_edit(
      segment_record(number + 1, session.region().geometry().block_count));
  const std::uint32_t runs = full.seal();
  const Tail tail = full.tail_after(runs);
  Segment next = full.segment();
  ++next.number;
  next.slot_capacity =
      slot_capacity(full.size(), runs, full.carved().load(std::memory_order_relaxed),
                    upcoming.bytes) &
      Slot::max_entries;
  next.first = tail.position;
  next.top_before = tail.top;
  next.base_ms = std::max(tail.top.ms, upcoming.ms);
  session.seat().unpin();

  Ref<shm::Block> half_wiped;
  enum class Outcome : std::uint8_t { rolled, rolled_with_limits, must_wipe, no_room };
  const auto advance = [&](Transaction& tx) {
    if (tx.get(log_root).newest_segment != number) return Outcome::rolled;
    if (!has_room(tx, session.region(), 1)) return Outcome::no_room;
    if (!next_block_is_wiped(tx, session.region(), next)) {
      shm::BlockPool& pool = tx.edit(pool_root);
      half_wiped = pool.take(tx, 1);
      pool.loosen(tx, half_wiped, session.seat_id(), shm::Block::Use::wiping);
      return Outcome::must_wipe;
    }
    install(tx, session.region(), next);
    // A durable stream's limits may take disk reads, and are left to the checkpointer.
    return tx.get(limits_root).trims() && !session.region().durable() ? Outcome::rolled_with_limits
                                                                      : Outcome::rolled;
  };
  for (;;) {
    const Outcome outcome = session.transact(advance);
    if (outcome == Outcome::rolled_with_limits) enforce_limits(session);
    if (outcome == Outcome::must_wipe) {
      wipe(session, {&half_wiped, 1}, Wipe::whole);
    } else if (outcome != Outcome::no_room) {
      return true;
    } else if (!await_room(session, 1, deadline)) {
      return false;
    }
  }
}

void close_log(Session& session, Fate fate) {
  session.transact([&](Transaction& tx) {
    Bounds& bounds = tx.edit(bounds_root);
    if (bounds.fate != Fate::removed) bounds.fate = fate;
    ++tx.edit(events_root).count;
  });
  // From here on no segment is opened, so the one that is current is the last.
  const PinScope scope(session);
  session.pin_current().seal();
  session.announce();
  session.region().header().room.notify();
}

void notice_orphan(Session& session) {
  if (session.glance().fate() == Fate::open && !session.region().mapping().linked()) {
    close_log(session, Fate::orphaned);
  }
}

}  // namespace shmstream::engine
