#include "engine/log/trim.h"

#include <algorithm>

#include "engine/log/release.h"
#include "engine/log/tombstones.h"

namespace shmstream::engine {
namespace {

void release_trimmed(Session& session) {
  if (session.glance().oldest_end() <= session.glance().head()) release_segments(session);
}

/// Where the newest segments that together pass `max_bytes` begin, or zero if none do.
Position excess_end(Transaction& tx, const Region& region, std::uint64_t max_bytes) {
  const SegmentTable segments(tx, region);
  std::uint64_t blocks = 0;
  for (std::uint64_t end = segments.newest() + 1; end > segments.oldest(); --end) {
    const Segment segment = segments.at(end - 1);
    shm::BlockPool::walk(tx, segment.block, [&](Ref<shm::Block>, const shm::Block&) { ++blocks; });
    if (blocks * region.geometry().block_size > max_bytes) return segment.first;
  }
  return {};
}

}  // namespace

Advance advance_head(Transaction& tx, Position target, std::uint64_t most) {
  Advance advance;
  Bounds& bounds = tx.edit(bounds_root);
  while (bounds.head < target && advance.removed < most) {
    if (!tx.has_room() || tx.doomed()) return advance;
    const Ref<Tombstone> next = tx.get(log_root).tombstones.first(tx);
    const Tombstone grave = next ? tx.get(next) : Tombstone{Position::end_of_time, {}};
    tx.require(grave.begin > bounds.head, "a deletion lies below the head");
    const std::uint64_t count =
        std::min(std::min(target, grave.begin) - bounds.head, most - advance.removed);
    advance.removed += count;
    bounds.trimmed_to = bounds.head = bounds.head + count;
    if (bounds.head == grave.begin) {
      bounds.head = grave.end;
      bounds.deleted -= grave.end - grave.begin;
      tx.edit(log_root).tombstones.erase(tx, next);
      tx.destroy(next);
    }
  }
  advance.arrived = true;
  return advance;
}

TrimGoal::TrimGoal(Session& session, const Trim& trim)
    : tail_(session.tail().position),
      end_(trim.min_id ? std::min(session.locate(*trim.min_id).position, tail_) : tail_),
      keep_(trim.max_len.value_or(0)),
      limit_(trim.limit) {
  session.host().pass_hidden_entries(session);
}

std::uint64_t TrimGoal::quota(Transaction& tx, std::uint64_t removed) const {
  const std::uint64_t length = count_live(tx, {}, tail_);
  return std::min(length - std::min(length, keep_), limit_ - removed);
}

std::uint64_t trim_head(Session& session, const Trim& trim) {
  const TrimGoal goal(session, trim);
  const std::uint64_t total =
      session.stepwise(std::uint64_t{0}, [&](Transaction& tx, std::uint64_t& removed) {
        const Advance advance = advance_head(tx, goal.end(), goal.quota(tx, removed));
        removed += advance.removed;
        return !advance.arrived;
      });
  release_trimmed(session);
  return total;
}

void trim_head_to(Session& session, const std::function<Position(Transaction&)>& target) {
  session.host().pass_hidden_entries(session);
  while (!session.transact([&](Transaction& tx) { return advance_head(tx, target(tx)).arrived; })) {
  }
  release_trimmed(session);
}

void enforce_limits(Session& session) {
  const StoredLimits limits = session.read(limits_root);
  if (limits.max_len != 0) trim_head(session, {.max_len = limits.max_len});
  if (const std::uint64_t now = limits.max_age_ms != 0 ? session.now_ms() : 0;
      limits.max_age_ms < now) {
    try {
      trim_head(session, {.min_id = Id{now - limits.max_age_ms, 0}});
    } catch (const Error& error) {
      // The limit falls in a file that cannot be read. Time moves it on; other work must not wait.
      const bool unreadable = error.code() == Errc::damaged || error.code() == Errc::mismatch;
      if (!unreadable || !session.region().durable()) throw;
    }
  }
  if (limits.max_bytes != 0 && !session.region().durable()) {
    trim_head_to(session, [&](Transaction& tx) {
      return excess_end(tx, session.region(), limits.max_bytes);
    });
  }
}

}  // namespace shmstream::engine
