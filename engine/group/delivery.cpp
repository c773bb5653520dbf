#include "engine/group/delivery.h"

#include <algorithm>

#include "engine/group/groups.h"
#include "engine/log/seeking.h"

namespace shmstream::engine {
namespace {

/// Makes the first entries pending, as many as the transaction and the heap have room for.
std::size_t make_pending(Transaction& tx, const Region& region, const GroupState& group,
                         Ref<Member> member, Entries entries, std::uint64_t now_ms) {
  // A new page, and a node in each tree that it joins.
  constexpr std::uint32_t records_per_step = 1 + Page::max_pieces + 3 + Page::max_runs;
  tx.need(shm::Need::growth);
  while (!tx.can_allocate(records_per_step)) {
    // The records may be a destroyed group's, whose destroyer died or is stopped.
    if (!sweep_step(tx, region)) region.exhausted(false);
    if (!tx.has_room() || tx.doomed()) return 0;
  }
  std::size_t done = 0;
  do {
    group.rows().edit_page_at(entries[done].id(), [&](OpenPage& page) {
      std::uint32_t stored = 0;
      do {
        stored = page.deliver(run_of(entries.drop(done)), member, now_ms, 1);
        done += stored;
      } while (stored != 0 && done < entries.size() && page.takes_more());
    });
  } while (done < entries.size() && tx.has_room() && !tx.doomed() &&
           tx.can_allocate(records_per_step));
  tx.edit(member).active_ms = now_ms;
  return done;
}

}  // namespace

Run run_of(const Entries& entries) {
  const Entry first = entries.front();
  const auto in_step = [&](std::size_t index) {
    const Entry entry = entries[index];
    return entry.id() == Id{first.id().ms, first.id().seq + index} &&
           Access::position(entry) == Access::position(first) + index;
  };
  std::size_t count = std::min<std::size_t>(entries.size(), Run::max_rows);
  if (count != 1 && !in_step(count - 1)) {
    for (count = 1; in_step(count);) ++count;
  }
  return Run::ending_at({first.id().ms, first.id().seq + count - 1},
                        Access::position(first) + (count - 1), static_cast<std::uint32_t>(count));
}

bool deliver_new(Session& session, Cursor& cursor, GroupCursor seen, const NewEntries& request,
                 Loan& loan) {
  const std::size_t first = loan.size();
  const std::uint64_t missed_before = loan.missed;
  cursor.seek(seen.position);
  cursor.read(loan, request.max, request.until);
  if (cursor.position() == seen.position) return true;

  // A cursor that was set above the top hides the entries that have since landed below it.
  const bool hidden = loan.size() > first && loan.entries()[first].id() <= seen.last_id;
  if (hidden) {
    cursor.seek(pass_hidden(session, loan.entries()[first], seen.last_id));
    loan.truncate(first);
  }
  Entries rest = loan.entries().drop(first);
  const std::uint64_t now = session.now_ms();
  GroupCursor next{};
  const auto win = [&](Transaction& tx) -> std::optional<std::size_t> {
    const GroupState group(tx, session.region(), request.group);
    if (group.record().cursor != seen) return std::nullopt;
    const Ref<Member> member = group.enlist(request.caller, now);
    const std::size_t count = request.no_ack || rest.empty()
                                  ? rest.size()
                                  : make_pending(tx, session.region(), group, member, rest, now);
    next = seen;
    if (count != 0) next = {Access::position(rest[count - 1]) + 1, rest[count - 1].id()};
    if (count == rest.size()) next.position = cursor.position();
    group.edit_cursor() = next;
    if (loan.missed != missed_before)
      group.edit_details().totals.missed += loan.missed - missed_before;
    return count;
  };
  // Entries with scattered IDs take several transactions. A gap comes with no entries.
  try {
    do {
      const std::optional<std::size_t> won = session.transact(win);
      if (!won) {
        loan.missed = missed_before;
        break;
      }
      rest = rest.drop(*won);
      seen = next;
    } while (!rest.empty());
  } catch (const Error&) {
    // What has been delivered must reach the caller. The next read meets the failure again.
    if (rest.size() == loan.size() - first) throw;
  }
  loan.truncate(loan.size() - rest.size());
  return loan.size() != first || loan.missed != missed_before;
}

Batch read_new(Session& session, const NewEntries& request) {
  // Entries that another member wins have been read in vain, so each round reads few.
  constexpr std::size_t entries_per_round = 512;
  auto loan = std::make_unique<Loan>();
  Cursor cursor(session, Cursor::Mode::follow);
  // An unbounded read ends, however fast the producers are.
  const Position until = request.max > entries_per_round ? session.tail().position : request.until;
  for (bool more = true; more;) {
    const GroupCursor seen = session.transact([&](Transaction& tx) {
      return GroupState(tx, session.region(), request.group).record().cursor;
    });
    const std::size_t before = loan->size();
    const std::size_t max = before + std::min(request.max - before, entries_per_round);
    try {
      if (!deliver_new(session, cursor, seen,
                       {request.group, request.caller, max, request.no_ack, until}, *loan))
        continue;
    } catch (const Error&) {
      // What has been delivered must reach the caller. The next read meets the failure again.
      if (before == 0) throw;
      loan->truncate(before);
      break;
    }
    more = loan->size() < request.max && cursor.position() != seen.position;
  }
  // A delivery has done this already.
  if (loan->empty()) {
    session.transact([&](Transaction& tx) {
      GroupState(tx, session.region(), request.group).enlist(request.caller, session.now_ms());
    });
  }
  if (request.no_ack) release_consumed(session);
  return Loan::into_batch(std::move(loan));
}

void fetch_rows(Session& session, std::span<const Run> runs, bool keep_deleted, Loan& loan) {
  Cursor cursor(session, Cursor::Mode::browse);
  loan.settle_for(unlimited);
  for (const Run& run : runs) {
    run.each([&](Id id, Position position) {
      const std::size_t before = loan.size();
      if (run.has_entries()) {
        cursor.seek(position);
        cursor.read(loan, before + 1, position + 1);
      }
      if (loan.size() == before) {
        if (!keep_deleted) return;
        loan.list().add(Access::deleted(id, position));
      }
      Access::set_deliveries(loan.list().last().first, run.deliveries);
    });
  }
}

}  // namespace shmstream::engine
