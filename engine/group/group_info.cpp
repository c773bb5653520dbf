#include "engine/group/group_info.h"

#include <algorithm>

#include "engine/log/collect.h"
#include "engine/log/seeking.h"
#include "engine/log/tombstones.h"

namespace shmstream::engine {
namespace {

Time to_time(std::uint64_t ms) { return Time{Millis{ms}}; }

std::uint32_t pid_of(const Region& region, shm::Presence process) {
  for (const shm::Seat& seat : region.seats().used()) {
    if (seat.owner.load(std::memory_order_acquire) == process)
      return seat.pid.load(std::memory_order_relaxed);
  }
  return 0;
}

}  // namespace

GroupInfo describe_group(Session& session, const GroupKey& key) {
  const auto [hidden_to, ahead] = session.transact([&](Transaction& tx) {
    const GroupState group(tx, session.region(), key);
    return std::pair{group.record().cursor.last_id, group.details().ahead != 0};
  });
  const Position visible = ahead ? resolve(session, From::after(hidden_to)).position : Position{};
  const Position tail = session.tail().position;
  return session.transact([&](Transaction& tx) {
    const GroupState group(tx, session.region(), key);
    const GroupDetails details = group.details();
    const Position cursor = std::max(group.record().cursor.position, visible);
    const Bounds bounds = tx.get(bounds_root);
    GroupInfo info;
    info.name = key.name;
    info.settings = {Millis{details.redeliver_after_ms}, details.max_deliveries};
    info.consumers = details.members.size;
    info.pending = group.pending().size;
    info.nacked = group.pending().released_size;
    info.last_delivered_id = group.record().cursor.last_id;
    info.entries_read = ordinal(std::max(cursor, bounds.head)) + tx.get(history_root).added_offset;
    // XSETID may have put the count of entries added below the true one.
    if (info.entries_read >
        ordinal(std::max({tail, cursor, bounds.head})) + tx.get(history_root).added_offset) {
      info.entries_read = 0;
    }
    info.lag = count_live(tx, cursor, tail);
    info.missed = details.totals.missed + distance(cursor, bounds.trimmed_to);
    info.redelivered = details.totals.redelivered;
    info.dead_lettered = details.totals.dead_lettered;
    if (const Run run = group.rows().earliest(RowKind::owned))
      info.oldest_idle = Millis{run.stamp.idle(session.now_ms())};
    if (const Run run = group.rows().from(Id::min())) info.first_pending_id = run.first_id();
    return info;
  });
}

std::vector<ConsumerInfo> describe_members(Session& session, const GroupKey& key) {
  const Region& region = session.region();
  const auto members = collect<std::pair<std::string, Member>>(
      session, [&](Transaction& tx) { return GroupState(tx, region, key).details().members.names; },
      [](Transaction& tx, Ref<shm::Name> name) {
        return std::pair{shm::Name::read(tx, name), tx.get(Ref<Member>{tx.get(name).object})};
      });
  std::vector<ConsumerInfo> infos;
  for (const auto& [name, member] : members) {
    ConsumerInfo& info = infos.emplace_back();
    info.name = name;
    info.pending = member.pending;
    info.seen = to_time(member.seen_ms);
    if (member.active_ms != 0) info.active = to_time(member.active_ms);
    if (member.holder == shm::Presence::nobody) continue;
    info.tie =
        region.mapping().alive(member.holder) ? ConsumerInfo::Tie::alive : ConsumerInfo::Tie::dead;
    info.pid = pid_of(region, member.holder);
  }
  std::ranges::sort(infos, {}, &ConsumerInfo::name);
  return infos;
}

PendingSummary summarize_pending(Session& session, const GroupKey& key) {
  return session.transact([&](Transaction& tx) {
    const GroupState group(tx, session.region(), key);
    const Run first = group.rows().from(Id::min());
    return first ? PendingSummary{group.pending().size, first.first_id(),
                                  group.rows().last().last_id()}
                 : PendingSummary{};
  });
}

void describe_rows(Transaction& tx, const Run& rows, std::vector<PendingRow>& out) {
  PendingRow row{{}, std::nullopt, {}, rows.deliveries};
  if (rows.owner) {
    row.consumer = shm::Name::read(tx, tx.get(rows.owner).name);
    row.delivered = to_time(rows.stamp.ms());
  }
  rows.each([&](Id id, Position) { out.emplace_back(row).id = id; });
}

std::vector<PendingRow> list_pending(Session& session, const GroupKey& key,
                                     const PendingQuery& query) {
  const shm::Digest digest = shm::Digest::of(query.consumer.value_or(""));
  const std::uint64_t now = session.now_ms();
  std::vector<PendingRow> out;
  for (std::optional<Id> from = query.first; from;) {
    const std::size_t listed = out.size();
    from = session.transact([&](Transaction& tx) -> std::optional<Id> {
      out.resize(listed);
      const GroupState group(tx, session.region(), key);
      const Ref<Member> owner =
          query.consumer ? group.details().members.find(tx, digest) : Ref<Member>{};
      if (query.consumer && !owner) return std::nullopt;
      const Runs runs = group.rows().page_from(*from, owner);
      for (const Run& run : runs) {
        if (!run.idle_for(query.min_idle, now)) continue;
        const Run rows = run.through(query.last).first(query.count - out.size());
        if (!rows) return std::nullopt;
        describe_rows(tx, rows, out);
      }
      if (runs.empty() || runs.back().last_id() >= query.last || out.size() == query.count)
        return std::nullopt;
      return runs.back().last_id().next();
    });
  }
  return out;
}

}  // namespace shmstream::engine
