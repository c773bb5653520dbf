#include "engine/group/settling.h"

#include <algorithm>

#include "engine/group/delivery.h"
#include "engine/group/groups.h"
#include "engine/log/tombstones.h"

namespace shmstream::engine {
namespace {

struct Tally {
  std::size_t next = 0;
  std::size_t rows = 0;
};

std::uint32_t deliveries_after(const NackOptions& options, std::uint32_t deliveries) {
  if (options.deliveries) return *options.deliveries;
  if (options.mode == NackMode::fatal) return fatal_deliveries;
  return options.mode == NackMode::silent && deliveries != 0 ? deliveries - 1 : deliveries;
}

}  // namespace

std::vector<Found> locate_all(Session& session, std::span<const Id> ids) {
  std::vector<Found> found(ids.size());
  std::ranges::transform(ids, found.begin(), [&](Id id) { return session.locate(id); });
  return found;
}

bool is_live(Transaction& tx, Found found) {
  return found.exact && stretch_at(tx, found.position).live;
}

std::size_t ack_ids(Session& session, const GroupKey& key, std::span<const Id> ids) {
  const Tally total = session.stepwise(Tally{}, [&](Transaction& tx, Tally& tally) {
    PendingRows rows = GroupState(tx, session.region(), key).rows();
    if (ids.empty()) return false;
    const Id first = ids[tally.next++];
    const Run run = rows.from(first);
    // The IDs that follow without a break, within this run, go in the same step.
    Id last = first;
    while (tally.next < ids.size() && last < run.last && ids[tally.next] == last.next())
      last = ids[tally.next++];
    if (const Run acked = run.through(last)) {
      rows.drop(acked);
      tally.rows += acked.size();
    }
    return tally.next < ids.size();
  });
  release_consumed(session);
  return total.rows;
}

std::size_t nack_ids(Session& session, const GroupKey& key, std::span<const Id> ids,
                     const NackOptions& options) {
  const std::vector<Found> found = locate_all(session, options.force ? ids : ids.first(0));
  const Tally total = session.stepwise(Tally{}, [&](Transaction& tx, Tally& tally) {
    PendingRows rows = GroupState(tx, session.region(), key).rows();
    if (ids.empty()) return false;
    const std::size_t index = tally.next++;
    Run row = rows.find(ids[index]);
    if (!row && options.force && is_live(tx, found[index]))
      row = Run::ending_at(ids[index], found[index].position);
    if (row) {
      rows.release(row, 0, deliveries_after(options, row.deliveries));
      count_event(tx);
      ++tally.rows;
    }
    return tally.next < ids.size();
  });
  session.announce();
  return total.rows;
}

void restore_row(Session& session, const GroupKey& key, const PendingRow& row) {
  const Found found = session.locate(row.id);
  const Run run = Run::ending_at(row.id, found.position + (found.exact ? 0 : Run::no_entry));
  const Caller caller(session.region(), row.consumer ? std::string_view{*row.consumer} : "");
  session.transact([&](Transaction& tx) {
    const GroupState group(tx, session.region(), key);
    tx.need(shm::Need::growth);
    if (row.consumer) {
      const std::uint64_t now = session.now_ms();
      group.rows().deliver(run, group.enlist(caller, now), std::min(Id::at(row.delivered).ms, now),
                           row.deliveries);
    } else {
      group.rows().release(run, 0, row.deliveries);
      count_event(tx);
    }
  });
  session.announce();
}

Settled settle_own(Session& session, const GroupKey& key, const Caller& caller,
                   std::span<const Entry> entries, Settlement settlement) {
  const std::uint64_t now = settlement.kind == Settlement::Kind::ack ? 0 : session.now_ms();
  Position done_to{};
  const Tally total = session.stepwise(Tally{}, [&](Transaction& tx, Tally& tally) {
    const GroupState group(tx, session.region(), key);
    PendingRows rows = group.rows();
    const Run wanted = run_of(entries.subspan(tally.next));
    const Run found = rows.from(wanted.first_id()).through(wanted.last);
    tally.next += found ? wanted.through(found.last).size() : wanted.size();
    if (found && found.owner && tx.get(tx.get(found.owner).name).digest == caller.digest) {
      tally.rows += found.size();
      if (settlement.kind == Settlement::Kind::ack) {
        rows.drop(found);
      } else if (settlement.kind == Settlement::Kind::extend) {
        rows.deliver(found, found.owner, now, found.deliveries);
      } else {
        // The time was rounded down, and a delay must not end early.
        rows.release(found, settlement.delay > Millis{0} ? now + settlement.delay.count() + 1 : 0,
                     found.deliveries);
        count_event(tx);
      }
    }
    if (tally.next < entries.size()) return true;
    if (session.region().retain() == Retain::consumed) done_to = group.done_to();
    return false;
  });
  if (settlement.kind == Settlement::Kind::nack) session.announce();
  return {total.rows, done_to};
}

}  // namespace shmstream::engine
