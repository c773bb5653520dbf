#include "engine/log/recycler.h"

#include <algorithm>
#include <cstring>

#include "engine/log/large_record.h"

namespace shmstream::engine {
namespace {

using shm::Block;

Ref<Block> chain_held_by(Transaction& tx, shm::SeatId seat) {
  return tx.get(pool_root).find_loose(
      tx, [&](Ref<Block>, const Block& block) { return block.holder == seat; });
}

/// Only a lone block can have been a segment. A pin on any other is about to fail its check.
bool is_pinned(const Region& region, Ref<Block> ref, const Block& block) {
  return !block.next && region.seats().pinned(ref.index);
}

/// Whether the swap that `seat` meant to make published the large record that starts in `first`.
bool was_published(Session& session, const shm::Seat& seat, const Block& first) {
  // The intent is set only while the pin is good, so that block is still the same segment.
  const std::uint32_t intent = seat.intent.load(std::memory_order_acquire);
  if (intent == 0 || first.use != Block::Use::filling) return false;
  Segment segment{};
  segment.block_index =
      session.read(Ref<Block>{seat.pins[0].load(std::memory_order_acquire)}).index;
  segment.slot_capacity = intent & Slot::max_entries;
  const SegmentView view(session.region(), segment);
  if (view.capacity() == 0) return false;
  const Slot run = view.slot(view.capacity() - 1);
  return run.is_run() && run.end() != view.entries_in(view.capacity() - 1) &&
         first_block_of(view, run.offset()) == first.index;
}

}  // namespace

bool wipe(Session& session, Ref<Block> chain, bool thoroughly) {
  const Region& region = session.region();
  if (is_pinned(region, chain, session.read(chain))) {
    session.transact(
        [&](Transaction& tx) { tx.edit(pool_root).hand_over(tx, chain, shm::SeatId::none); });
    return false;
  }
  // Only slots must be zero, and the next segments will have about as many as the current one.
  const std::uint32_t size = region.geometry().block_size;
  const std::uint32_t slots_end = session.transact([](Transaction& tx) {
    return SegmentView::data_start(tx.get(tx.get(log_root).current).slot_capacity);
  });
  // What has only just been read is wiped whole: lines that one core holds pass to a producer on
  // another die twice as fast as lines that two hold.
  thoroughly = thoroughly || (region.retain() == Retain::consumed && !region.durable());
  std::uint32_t wiped = 0;
  for (Ref<Block> next = chain; next; ++wiped) {
    if (wiped == region.geometry().block_count) region.damaged("its blocks form a loop");
    const Block block = session.read(next);
    std::byte* start = region.block(block.index);
    const std::uint32_t bytes =
        thoroughly && wiped == 0 ? size : std::min(size, slots_end + slots_end / 4);
    BlockHead::of(start).carved.store(0, std::memory_order_relaxed);
    BlockHead::of(start).dirty_from.store(bytes, std::memory_order_relaxed);
    std::memset(start + SegmentView::slots_start, 0, bytes - SegmentView::slots_start);
    next = block.next;
  }
  session.transact([&](Transaction& tx) { tx.edit(pool_root).finish(tx, chain); });
  region.header().room.notify();
  return true;
}

Ref<Block> unpinned_parked(Transaction& tx, const Region& region) {
  return tx.get(pool_root).find_loose(tx, [&](Ref<Block> ref, const Block& block) {
    return block.holder == shm::SeatId::none && !is_pinned(region, ref, block);
  });
}

bool wipe_parked(Session& session) {
  const Ref<Block> chain = session.transact([&](Transaction& tx) {
    const Ref<Block> found = unpinned_parked(tx, session.region());
    if (found) tx.edit(pool_root).hand_over(tx, found, session.seat_id());
    return found;
  });
  return chain && wipe(session, chain);
}

void settle_blocks(Session& session, shm::Seat& seat) {
  const shm::SeatId id = session.region().seats().id_of(seat);
  while (const auto chain =
             session.transact([&](Transaction& tx) { return chain_held_by(tx, id); })) {
    const bool published = was_published(session, seat, session.read(chain));
    session.transact([&](Transaction& tx) {
      if (published) {
        tx.edit(pool_root).attach(tx, chain, {seat.pins[0].load(std::memory_order_acquire)});
      } else {
        tx.edit(pool_root).hand_over(tx, chain, shm::SeatId::none);
      }
    });
  }
  seat.intent.store(0, std::memory_order_release);
}

void settle_seat(Session& session, shm::Seat& seat) {
  settle_blocks(session, seat);
  shm::SeatTable::clear(seat);
}

bool reap_seats(Session& session, bool pinning_only) {
  const shm::SeatTable& seats = session.region().seats();
  const auto keeps_blocks = [&](const shm::Seat& seat) {
    const auto set = [](const auto& pin) { return pin.load(std::memory_order_acquire) != 0; };
    return std::ranges::any_of(seat.pins, set) ||
           session.transact([&](Transaction& tx) { return chain_held_by(tx, seats.id_of(seat)); });
  };
  bool found = false;
  for (shm::Seat& seat : seats.used()) {
    if (seat.owner.load(std::memory_order_relaxed) == shm::Presence::nobody ||
        (pinning_only && !keeps_blocks(seat)) || !seats.take_from_dead(seat, session.presence())) {
      continue;
    }
    settle_seat(session, seat);
    shm::SeatTable::leave(seat);
    found = true;
  }
  return found;
}

}  // namespace shmstream::engine
