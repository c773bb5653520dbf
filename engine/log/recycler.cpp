#include "engine/log/recycler.h"

#include <algorithm>
#include <array>
#include <bitset>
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

void wipe_chain(Session& session, Block block, std::uint32_t bytes) {
  const Region& region = session.region();
  for (std::uint32_t wiped = 0;; block = session.read(block.next)) {
    if (wiped++ == region.geometry().block_count) region.damaged("its blocks form a loop");
    std::byte* start = region.block(block.index);
    BlockHead::of(start).carved.store(0, std::memory_order_relaxed);
    BlockHead::of(start).dirty_from.store(bytes, std::memory_order_relaxed);
    std::memset(start + SegmentView::slots_start, 0, bytes - SegmentView::slots_start);
    if (!block.next) return;
  }
}

}  // namespace

bool wipe(Session& session, std::span<const Ref<Block>> chains, Wipe how) {
  const Region& region = session.region();
  std::array<Block, chains_per_wipe> firsts;
  const Segment current = session.transact([&](Transaction& tx) {
    for (std::size_t i = 0; i < chains.size(); ++i) firsts[i] = tx.get(chains[i]);
    return SegmentTable(tx, region).current();
  });
  const std::uint32_t size = region.geometry().block_size;
  const std::uint32_t slots_end = SegmentView::data_start(current.slot_capacity);
  const std::uint32_t bytes = how == Wipe::whole ? size : std::min(size, slots_end + slots_end / 4);
  std::bitset<chains_per_wipe> clean;
  for (std::size_t i = 0; i < chains.size(); ++i) {
    clean[i] = !is_pinned(region, chains[i], firsts[i]);
    if (clean[i]) wipe_chain(session, firsts[i], bytes);
  }
  session.transact([&](Transaction& tx) {
    shm::BlockPool& pool = tx.edit(pool_root);
    // The last to be loosened is the first in the pool's list.
    for (std::size_t i = chains.size(); i-- != 0;) {
      if (clean[i]) {
        pool.finish(tx, chains[i]);
      } else {
        pool.hand_over(tx, chains[i], shm::SeatId::none);
      }
    }
  });
  if (clean.any()) region.header().room.notify();
  return clean.any();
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
  return chain && wipe(session, {&chain, 1});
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
