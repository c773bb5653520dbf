#include "engine/group/redelivery.h"

#include <algorithm>

namespace shmstream::engine {
namespace {

/// From this delivery on an entry comes alone, so that if it fails, it fails by itself.
constexpr std::uint32_t first_lone_delivery = 3;

std::uint64_t lease_end(const GroupState& group, const Run& run) {
  const std::uint32_t lease = group.details().redeliver_after_ms;
  // The stamp was rounded down, and a lease must not end early.
  return run && lease != 0 ? run.stamp.ms() + lease + 1 : Redelivery::never;
}

Run next_due_rows(const GroupState& group, Ref<Member> member, std::optional<Id>& inherited_from,
                  std::uint64_t now) {
  const PendingRows rows = group.rows();
  if (inherited_from) {
    if (const Run own = rows.from(*inherited_from, member)) return own;
    inherited_from.reset();
  }
  if (const Run released = rows.earliest(RowKind::released); released && released.stamp.ms() <= now)
    return released;
  const Run oldest = rows.earliest(RowKind::owned);
  return lease_end(group, oldest) <= now ? oldest : Run{};
}

}  // namespace

std::uint64_t Redelivery::next_due(const GroupState& group) const {
  if (inherited_from_) return 0;
  if (group.pending().size == 0) return never;
  const Run released = group.rows().earliest(RowKind::released);
  return std::min(released ? released.stamp.ms() : never,
                  group.details().redeliver_after_ms != 0
                      ? lease_end(group, group.rows().earliest(RowKind::owned))
                      : never);
}

Redelivery::Outcome Redelivery::take(Session& session, const GroupKey& key, const Caller& caller,
                                     std::size_t max, bool no_ack) {
  struct Progress {
    std::optional<Id> inherited_from;
    Outcome outcome{};
    std::size_t runs = 0;
    std::size_t rows = 0;
  };
  const std::uint64_t now = session.now_ms();
  const Progress end = session.stepwise(Progress{inherited_from_}, [&](Transaction& tx,
                                                                       Progress& progress) {
    const GroupState group(tx, session.region(), key);
    const Ref<Member> member = group.enlist(caller, now);
    const Run due = next_due_rows(group, member, progress.inherited_from, now);
    if (!due) return false;
    auto [rows, live] = live_prefix(tx, due);
    const std::uint32_t most = group.details().max_deliveries;
    const bool alone =
        most != 0 && rows.deliveries_plus_one() >= std::min(most, first_lone_delivery);
    // A gap and a lone entry each come in a read of their own.
    if (live ? progress.outcome.missed != 0 || (alone && progress.rows != 0) : progress.rows != 0)
      return false;

    if (live) rows = rows.first(alone ? 1 : max - progress.rows);
    if (progress.inherited_from) progress.inherited_from = rows.last_id().next();
    if (progress.inherited_from == Id::min()) progress.inherited_from.reset();
    if (!live) {
      const std::uint32_t trimmed = rows.before(tx.get(bounds_root).trimmed_to).size();
      progress.outcome.missed += trimmed;
      group.edit_details().totals.missed += trimmed;
      group.rows().drop(rows);
      return true;
    }
    if (most != 0 && rows.deliveries >= most) {
      progress.outcome.dead_letter = rows;
      rows.moving = true;
      group.rows().deliver(rows, member, now, rows.deliveries);
      return false;
    }
    if (no_ack) {
      group.rows().drop(rows);
    } else {
      group.rows().deliver(rows, member, now, rows.deliveries_plus_one());
      tx.edit(member).active_ms = now;
    }
    group.edit_details().totals.redelivered += rows.size();
    rows.deliveries = rows.deliveries_plus_one();
    taken_.resize(progress.runs++);
    taken_.push_back(rows);
    progress.rows += rows.size();
    return !alone && progress.rows < max;
  });
  inherited_from_ = end.inherited_from;
  taken_.resize(end.runs);
  std::ranges::sort(taken_, {}, &Run::first_id);
  return end.outcome;
}

}  // namespace shmstream::engine
