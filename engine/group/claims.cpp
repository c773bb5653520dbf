#include "engine/group/claims.h"

#include <algorithm>
#include <queue>
#include <utility>

#include "engine/group/delivery.h"
#include "engine/group/group_info.h"
#include "engine/group/groups.h"
#include "engine/group/settling.h"

namespace shmstream::engine {

template <class Step>
Claimer::Walk Claimer::walk_rows(Walk start, Step&& step) {
  const Walk end = session_.stepwise(start, [&](Transaction& tx, Walk& walk) {
    const GroupState group(tx, session_.region(), key_);
    return step(tx, group, group.enlist(caller_, now_), walk);
  });
  taken_.resize(end.taken);
  return end;
}

void Claimer::note(Walk& walk, const Run& rows) {
  taken_.resize(walk.taken++);
  taken_.push_back(rows);
  walk.rows += rows.size();
}

void Claimer::take(Transaction& tx, const GroupState& group, Ref<Member> member, Walk& walk,
                   Run rows, std::uint32_t deliveries, std::uint64_t ms) {
  group.rows().deliver(rows, member, ms, deliveries);
  if (deliveries > rows.deliveries) group.edit_details().totals.redelivered += rows.size();
  tx.edit(member).active_ms = now_;
  rows.deliveries = deliveries;
  note(walk, rows);
}

Batch Claimer::fetch(bool keep_deleted) {
  auto loan = std::make_unique<Loan>();
  fetch_rows(session_, taken_, keep_deleted, *loan);
  return Loan::into_batch(std::move(loan));
}

Batch Claimer::read_pending(Id after, std::size_t count) {
  walk_rows({.from = after}, [&](Transaction& tx, const GroupState& group, Ref<Member> member,
                                 Walk& walk) {
    const Run next = walk.from == Id::max() ? Run{} : group.rows().from(walk.from.next(), member);
    if (!next || walk.rows == count) return false;
    const auto [rows, live] = live_prefix(tx, next.first(count - walk.rows));
    walk.from = rows.last_id();
    if (live) {
      // Reading its own history does not make a consumer active.
      const std::uint64_t active_ms = tx.get(member).active_ms;
      take(tx, group, member, walk, rows, rows.deliveries_plus_one(), now_);
      tx.edit(member).active_ms = active_ms;
    } else {
      note(walk, rows);
    }
    return true;
  });
  return fetch(true);
}

void Claimer::choose_idle(RowKind kind, Millis min_idle, std::size_t& wanted,
                          std::vector<Run>& chosen) {
  const auto eligible = [&](Stamp stamp) {
    return stamp != Stamp::none() &&
           (kind == RowKind::released ? stamp.ms() <= now_ : stamp.idle_for(min_idle, now_));
  };
  const auto later = [](const Run& a, const Run& b) { return a.time_key() > b.time_key(); };
  // A page has rows of many ages. Each waits here until no page can have an earlier one.
  std::priority_queue<Run, std::vector<Run>, decltype(later)> waiting(later);
  for (shm::Key key = 0; wanted != 0;) {
    const PendingRows::TimedPage page = session_.transact([&](Transaction& tx) {
      return GroupState(tx, session_.region(), key_).rows().page_after(kind, key);
    });
    for (; !waiting.empty() && waiting.top().stamp < page.since; waiting.pop()) {
      for (Run rest = waiting.top(); rest && wanted != 0;) {
        const auto [rows, live] =
            session_.transact([&](Transaction& tx) { return live_prefix(tx, rest.first(wanted)); });
        rest = rest.without(rows);
        if (!live) continue;
        chosen.push_back(rows);
        wanted -= rows.size();
      }
    }
    if (!eligible(page.since)) return;
    key = page.key;
    for (const Run& run : page.runs) {
      if (eligible(run.stamp)) waiting.push(run);
    }
  }
}

std::vector<Run> Claimer::idle_rows(Millis min_idle, std::size_t count) {
  std::vector<Run> chosen;
  // As in Redis, a released row has been idle since the epoch, and no row for longer.
  if (std::cmp_greater(min_idle.count(), now_)) return chosen;
  choose_idle(RowKind::released, min_idle, count, chosen);
  choose_idle(RowKind::owned, min_idle, count, chosen);
  return chosen;
}

IdleClaimed Claimer::claim_idle(Millis min_idle, std::size_t count) {
  // The rows are chosen first, or with no minimum it would meet again those that it has just taken.
  const std::vector<Run> chosen = idle_rows(min_idle, count);
  std::vector<PendingRow> before;
  const Walk end =
      walk_rows({}, [&](Transaction& tx, const GroupState& group, Ref<Member> member, Walk& walk) {
        if (chosen.empty()) return false;
        const Run& wanted = chosen[walk.steps++];
        const Run rows = group.rows().from(wanted.first_id()).through(wanted.last_id());
        if (rows && rows.stamp == wanted.stamp && rows.owner == wanted.owner) {
          before.resize(walk.rows);
          describe_rows(tx, rows, before);
          take(tx, group, member, walk, rows, rows.deliveries_plus_one(), now_);
        }
        return walk.steps < chosen.size();
      });
  before.resize(end.rows);
  return {fetch(true), std::move(before)};
}

Batch Claimer::claim(std::span<const Id> ids, const ClaimOptions& options) {
  if (options.last_id) seek_group(session_, key_, From::after(*options.last_id), true);
  const std::vector<Found> found = locate_all(session_, options.force ? ids : ids.first(0));
  const std::uint64_t ms = options.delivered ? std::min(Id::at(*options.delivered).ms, now_) : now_;
  walk_rows({}, [&](Transaction& tx, const GroupState& group, Ref<Member> member, Walk& walk) {
    if (ids.empty()) return false;
    const std::size_t index = walk.steps++;
    Run row = group.rows().find(ids[index]);
    if (!row && options.force && is_live(tx, found[index])) {
      row = Run::ending_at(ids[index], found[index].position);
      row.deliveries = 1;
    }
    if (row && !live_prefix(tx, row).live) {
      group.rows().drop(row);
    } else if (row && row.idle_for(options.min_idle, now_)) {
      take(
          tx, group, member, walk, row,
          options.deliveries.value_or(options.just_id ? row.deliveries : row.deliveries_plus_one()),
          ms);
    }
    return walk.steps < ids.size();
  });
  return fetch(false);
}

AutoClaimed Claimer::auto_claim(Millis min_idle, Id start, std::size_t count, bool just_id) {
  constexpr std::size_t examined_per_row = 10;
  const std::size_t most_steps = std::min(count, unlimited / examined_per_row) * examined_per_row;
  std::vector<Id> purged;
  const Walk end = walk_rows({.from = start}, [&](Transaction& tx, const GroupState& group,
                                                  Ref<Member> member, Walk& walk) {
    const Run next = group.rows().from(walk.from);
    const std::size_t wanted = count - walk.rows - walk.listed;
    if (!next || wanted == 0 || walk.steps == most_steps) {
      walk.from = next ? next.first_id() : Id::min();
      return false;
    }
    auto [rows, live] = live_prefix(tx, next.first(most_steps - walk.steps));
    if (!live) {
      rows = rows.first(wanted);
      group.rows().drop(rows);
      purged.resize(walk.listed);
      rows.each([&](Id id, Position) { purged.push_back(id); });
      walk.listed = purged.size();
    } else if (rows.idle_for(min_idle, now_)) {
      rows = rows.first(wanted);
      take(tx, group, member, walk, rows, just_id ? rows.deliveries : rows.deliveries_plus_one(),
           now_);
    }
    walk.steps += rows.size();
    walk.from = rows.last_id().next();
    return walk.from != Id::min();
  });
  purged.resize(end.listed);
  return {end.from, fetch(false), std::move(purged)};
}

}  // namespace shmstream::engine
