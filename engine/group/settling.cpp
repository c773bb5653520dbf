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

/// Acks the next ID, and those that follow it in rising order as far as the page goes.
void ack_in_page(OpenPage& page, std::span<const Id> ids, Tally& tally) {
  const auto more_above = [&](Id id) { return tally.next < ids.size() && ids[tally.next] > id; };
  while (const Run run = page.from(ids[tally.next])) {
    Id last = ids[tally.next++];
    while (last < run.last_id() && more_above(last) && ids[tally.next] == last.next())
      last = ids[tally.next++];
    if (const Run acked = run.through(last)) {
      page.drop(acked);
      tally.rows += acked.size();
    }
    if (!more_above(last)) return;
  }
}

/// Walks a member's batch beside the pending list.
class OwnRows {
 public:
  OwnRows(Transaction& tx, const Caller& caller, Entries entries, Tally& tally)
      : tx_(tx), caller_(caller), entries_(entries), tally_(tally) {}

  [[nodiscard]] bool done() const { return tally_.next == entries_.size(); }
  [[nodiscard]] Id next_id() const { return entries_[tally_.next].id(); }

  /// Passes some entries, and returns those of their rows that the caller still owns. `pending` are
  /// the first rows at or above next_id().
  Run take(const Run& pending) {
    const Run wanted = run_of(entries_.drop(tally_.next));
    const Run found = pending.through(wanted.last);
    tally_.next += found ? wanted.through(found.last_id()).size() : wanted.size();
    if (!found || !found.owner) return {};
    if (found.owner != known_ && tx_.get(tx_.get(found.owner).name).digest != caller_.digest)
      return {};
    known_ = found.owner;
    tally_.rows += found.size();
    return found;
  }

 private:
  Transaction& tx_;
  const Caller& caller_;
  Entries entries_;
  Tally& tally_;
  /// The caller's member, once it has been met.
  Ref<Member> known_;
};

void ack_own(PendingRows rows, OwnRows& own) {
  const bool any = rows.edit_page_from(own.next_id(), [&](OpenPage& page) {
    for (Run pending; !own.done() && (pending = page.from(own.next_id()));) {
      if (const Run run = own.take(pending)) page.drop(run);
    }
  });
  if (!any) own.take({});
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
    const auto ack = [&](OpenPage& page) { ack_in_page(page, ids, tally); };
    if (!rows.edit_page_from(ids[tally.next], ack)) ++tally.next;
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

Settled settle_own(Session& session, const GroupKey& key, const Caller& caller, Entries entries,
                   Settlement settlement) {
  const std::uint64_t now = settlement.kind == Settlement::Kind::ack ? 0 : session.now_ms();
  Position done_to{};
  const Tally total = session.stepwise(Tally{}, [&](Transaction& tx, Tally& tally) {
    const GroupState group(tx, session.region(), key);
    PendingRows rows = group.rows();
    OwnRows own(tx, caller, entries, tally);
    if (settlement.kind == Settlement::Kind::ack) {
      ack_own(rows, own);
    } else if (const Run run = own.take(rows.from(own.next_id()))) {
      if (settlement.kind == Settlement::Kind::extend) {
        rows.deliver(run, run.owner, now, run.deliveries);
      } else {
        // The time was rounded down, and a delay must not end early.
        rows.release(run, settlement.delay > Millis{0} ? now + settlement.delay.count() + 1 : 0,
                     run.deliveries);
        count_event(tx);
      }
    }
    if (!own.done()) return true;
    if (session.region().retain() == Retain::consumed) done_to = group.done_to();
    return false;
  });
  if (settlement.kind == Settlement::Kind::nack) session.announce();
  return {total.rows, done_to};
}

}  // namespace shmstream::engine
