#include "engine/log/room.h"

#include <algorithm>
#include <chrono>

#include "engine/log/release.h"
#include "engine/log/rollover.h"
#include "engine/log/trim.h"

namespace shmstream::engine {
namespace {

using namespace std::chrono_literals;

/// Now and then, while some blocks are out of service. Reaping costs a system call for each seat.
bool reaping_is_due(Session& session) {
  constexpr std::uint64_t segments_per_reaping = 16;
  return session.transact([](Transaction& tx) {
    return tx.get(pool_root).loose &&
           tx.get(bounds_root).oldest_segment % segments_per_reaping == 0;
  });
}

/// Whether the disk could not take `blocks` more, on top of the segments that it has yet to take.
bool disk_is_short(Transaction& tx, const Region& region, std::uint32_t blocks) {
  const CheckpointControl& control = region.header().checkpoint;
  const std::uint32_t shortage = control.disk_shortage.load(std::memory_order_relaxed);
  if (shortage == 0) return false;
  const std::uint64_t written = control.large_blocks_written.load(std::memory_order_seq_cst);
  const std::uint64_t large = control.large_blocks_taken.load(std::memory_order_seq_cst) - written;
  const SegmentTable segments(tx, region);
  const std::optional<Segment> at_mark = segments.holding(tx.get(mark_root).position);
  tx.require(at_mark.has_value(), "a segment has left before it was durable");
  const std::uint64_t unwritten = segments.newest() - at_mark.value_or(Segment{}).number + 1;
  return unwritten + large + blocks + shortage > region.geometry().block_count;
}

std::string blame_disk(Session& session) {
  const auto [holder, error] = session.transact([](Transaction& tx) {
    const Mark mark = tx.get(mark_root);
    return std::pair{mark.holder, mark.error_text(tx)};
  });
  if (!error.empty()) return "the checkpointer cannot write to disk: " + error;
  if (!session.region().mapping().alive(holder)) {
    return "no process is writing it to disk; run `shmctl checkpoint` where its data directory is";
  }
  return "the disk is not keeping up; wait, or create the stream with more memory";
}

}  // namespace

bool has_room(Transaction& tx, const Region& region, std::uint32_t blocks) {
  return tx.get(pool_root).clean_count >= blocks && tx.get(bounds_root).fate == Fate::open &&
         !disk_is_short(tx, region, blocks);
}

bool grow_pool(Session& session) {
  const Region& region = session.region();
  const std::uint32_t next = session.read(pool_root).reserved;
  if (next >= region.geometry().block_count ||
      (region.header().prefaulted.load(std::memory_order_acquire) == 0 &&
       !region.mapping().reserve(region.block(next), region.geometry().block_size))) {
    return false;
  }
  session.transact([&](Transaction& tx) {
    tx.need(shm::Need::vital);
    if (tx.get(pool_root).reserved == next) tx.edit(pool_root).grow(tx);
  });
  return true;
}

bool make_room(Session& session) {
  // With a few blocks to spare, consumers do the recycling and producers never have to.
  constexpr std::uint32_t working_blocks = 16;
  if (session.region().retain() == Retain::consumed &&
      session.read(pool_root).reserved < working_blocks && grow_pool(session))
    return true;
  if (wipe_parked(session) || release_segments(session) || grow_pool(session)) return true;
  const auto reap = [&] { return reap_seats(session, true) && wipe_parked(session); };
  // A stream that can always let its oldest segment go would never miss what the dead hold.
  if (reaping_is_due(session) && reap()) return true;
  // For a durable stream, the checkpointer does both.
  if (!session.region().durable()) {
    if (session.region().retain() == Retain::latest) session.host().pass_hidden_entries(session);
    enforce_limits(session);
  }
  return release_oldest(session) || reap();
}

bool await_room(Session& session, std::uint32_t blocks, shm::Deadline& deadline) {
  const Region& region = session.region();
  const auto ready = [&] {
    return session.transact([&](Transaction& tx) { return has_room(tx, region, blocks); });
  };
  const auto make = [&] {
    session.require_open();
    return (session.read(pool_root).clean_count < blocks && make_room(session)) || ready();
  };
  if (make()) return true;
  if (region.durable()) session.host().hurry(session.tail().position, true);
  if (deadline.passed()) return false;
  // A consumer that is running frees a segment sooner than a sleep and a wake would take.
  const auto released = [&] {
    // Each look takes the group's lines from its members, so looks are a microsecond apart.
    shm::pause_from(shm::cycles(), shm::cycles_in(1000));
    return release_segments(session) || ready();
  };
  if (!region.durable() && shm::spin_until(std::min<Timeout>(deadline.remaining(), 50us), released))
    return true;
  notice_orphan(session);
  const shm::Signal::Ticket ticket = region.header().room.prepare();
  // Nobody announces that a pin has gone.
  const Timeout tick = session.read(pool_root).parked != 0 ? 1ms : 10ms;
  if (!make()) shm::Signal::wait(ticket, std::min(deadline.remaining(), tick));
  return true;
}

std::string why_full(Session& session, bool certain) {
  const Region& region = session.region();
  const shm::BlockPool pool = session.read(pool_root);
  // An append that was refused with clean blocks at hand may have wanted them all.
  const std::uint32_t wanted = certain ? std::max(pool.clean_count, 1U) : 1;
  if (session.transact([&](Transaction& tx) { return disk_is_short(tx, region, wanted); })) {
    return fmt::format("the disk that holds {} is nearly full; free some of it, or trim the stream",
                       quote(region.charter().data_path.data()));
  }
  const bool can_grow = pool.reserved < region.geometry().block_count;
  const auto reusable = [&](Transaction& tx) { return unpinned_parked(tx, region); };
  if (!certain &&
      (pool.clean_count != 0 || (can_grow && region.host_has_room()) || session.transact(reusable)))
    return {};

  const std::string memory = format_bytes(region.charter().settings.memory);
  const Obstacle obstacle =
      session.transact([&](Transaction& tx) { return obstacle_to_oldest(tx, session); });
  if (!certain && (obstacle == Obstacle::none || obstacle == Obstacle::dedup)) return {};
  if (can_grow) return region.host_is_full();
  if (obstacle == Obstacle::disk) return blame_disk(session);
  if (obstacle == Obstacle::retention) {
    return region.retain() == Retain::consumed
               ? fmt::format("its {} are held by {}", memory, session.host().blame_group(session))
               : fmt::format(
                     "its {} hold entries, and it retains all of them; trim it, set max_len, "
                     "or use a durable stream or one with more memory",
                     memory);
  }
  return fmt::format("{} of its segments are pinned by reservations, batches or stopped processes",
                     pool.parked);
}

}  // namespace shmstream::engine
