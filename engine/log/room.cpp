#include "engine/log/room.h"

#include <algorithm>
#include <array>
#include <chrono>

#include "engine/log/dedup.h"
#include "engine/log/rollover.h"
#include "engine/log/trim.h"

namespace shmstream::engine {
namespace {

using namespace std::chrono_literals;

/// What keeps the oldest segment in memory.
enum class Obstacle : std::uint8_t { none, current, disk, retention, dedup };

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

/// Takes the oldest segment out of service, and gives its block to `seat`.
Ref<shm::Block> retire_oldest(Transaction& tx, shm::SeatId seat) {
  Log& log = tx.edit(log_root);
  const Ref<Segment> oldest = log.by_position.first(tx);
  const Segment leaving = tx.get(oldest);
  log.by_position.erase(tx, oldest);
  const Segment next = tx.get(log.by_position.first(tx));
  if (next.top_before != leaving.top_before) log.by_id.erase(tx, oldest);
  tx.destroy(oldest);
  const Ref<Segment> after_next = log.by_position.after(tx, next.position_key());
  log.oldest_end = after_next ? tx.get(after_next).first : Position::end_of_time;
  log.resident_first = next.first;
  tx.edit(bounds_root).oldest_segment = next.number;  // [pin]
  tx.edit(pool_root).retire(tx, leaving.block, seat);
  return leaving.block;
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
    retired.chains[retired.count++] = retire_oldest(tx, session.seat_id());
  }
  retired.parked = retired.count != 0 && tx.get(pool_root).parked != 0;
  return retired;
}

/// Returns whether a block came clean. When pressed it stops at the first.
bool release(Session& session, bool pressed, Wipe how = Wipe::slots) {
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
  const Log log = tx.get(log_root);
  const Segment at_mark = tx.get(log.segment_at(tx, tx.get(mark_root).position));
  const std::uint64_t unwritten = std::uint64_t{tx.get(log.current).number} - at_mark.number + 1;
  return unwritten + large + blocks + shortage > region.geometry().block_count;
}

std::string blame_disk(Session& session) {
  const auto [holder, error] = session.transact([](Transaction& tx) {
    const Mark mark = tx.get(mark_root);
    return std::pair{mark.holder, mark.error ? shm::Name::read(tx, mark.error) : ""};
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

bool release_segments(Session& session, Wipe how) { return release(session, false, how); }

bool make_room(Session& session) {
  // With a few blocks to spare, consumers do the recycling and producers never have to.
  constexpr std::uint32_t working_blocks = 16;
  if (session.region().retain() == Retain::consumed &&
      session.read(pool_root).reserved < working_blocks && grow_pool(session))
    return true;
  if (wipe_parked(session) || release(session, false) || grow_pool(session)) return true;
  const auto reap = [&] { return reap_seats(session, true) && wipe_parked(session); };
  // A stream that can always let its oldest segment go would never miss what the dead hold.
  if (reaping_is_due(session) && reap()) return true;
  if (!session.region().durable()) enforce_limits(session);
  return release(session, true) || reap();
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
      session.transact([&](Transaction& tx) { return judge_oldest(tx, session, true).obstacle; });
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
