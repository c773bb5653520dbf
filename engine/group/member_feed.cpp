#include "engine/group/member_feed.h"

#include <algorithm>

#include "engine/group/delivery.h"
#include "engine/group/groups.h"
#include "engine/group/settling.h"
#include "engine/log/release.h"
#include "engine/log/trim.h"

namespace shmstream::engine {

MemberFeed::MemberFeed(std::shared_ptr<Host> host, GroupKey group, std::string_view name,
                       const ConsumerOptions& options, DeadLetterSink dead_letters)
    : Feed(std::move(host), SeatKind::consumer,
           {options.wait, options.on_gap, options.durable_only}),
      group_(std::move(group)),
      name_(name),
      caller_(session().region(), name_, session().presence()),
      no_ack_(options.no_ack),
      dead_letters_(std::move(dead_letters)) {
  enforce_limits(session());
  if (!join()) {
    session().region().fail(
        Errc::busy, fmt::format("the consumer {} of the group {} is open in a live process; use "
                                "another name, or close that one",
                                quote(name_), quote(group_.name)));
  }
}

bool MemberFeed::join() {
  const Region& region = session().region();
  session().note_change();
  const auto inherited = session().transact([&](Transaction& tx) -> std::optional<std::uint64_t> {
    const GroupState group(tx, region, group_);
    const Ref<Member> existing = group.find_member(caller_);
    if (existing && region.mapping().alive(tx.get(existing).holder)) return std::nullopt;
    const Ref<Member> member = group.enlist(caller_, session().now_ms());
    group.tie(member, caller_.holder);
    return tx.get(member).pending;
  });
  if (!inherited) return false;
  redelivery_ = {};
  if (*inherited != 0) redelivery_.inherit();
  watch_.look_at_all(session());
  return true;
}

void MemberFeed::rejoin() {
  Feed::rejoin();
  // While the parent lives, the name is the parent's.
  caller_ = Caller(session().region(), name_, session().presence());
  if (join()) return;
  const std::string suffix = fmt::format("#{}", static_cast<std::uint64_t>(session().presence()));
  name_ = name_.substr(0, limits::member_name - suffix.size()) + suffix;
  caller_ = Caller(session().region(), name_, session().presence());
  join();
}

void MemberFeed::leave() noexcept {
  if (session().forked()) return;
  try {
    remove_member(session(), group_, caller_, GroupState::Rows::release);
  } catch (const std::exception&) {  // NOLINT(bugprone-empty-catch)
    // The group is gone. Or else the rows stay pending, and are released when the process ends.
  }
}

void MemberFeed::survey() {
  // Waking a few costs no more than waking them in turn, and is quicker.
  constexpr std::uint32_t most_woken_together = 4;
  do {
    session().transact([&](Transaction& tx) {
      const GroupState group(tx, session().region(), group_);
      const GroupDetails details = group.details();
      const PendingList pending = group.pending();
      seen_ = group.record().cursor;
      next_due_ms_ = redelivery_.next_due(group);
      single_chance_ = details.max_deliveries == 1 && !no_ack_;
      has_peers_ = details.tied_members > 1;
      set_team(details.tied_members > most_woken_together ? group_.ref.index : 0);
      others_hold_rows_ = false;
      if (!has_peers_ || pending.size == pending.released_size) return;
      const Ref<Member> me = group.find_member(caller_);
      others_hold_rows_ = pending.size - pending.released_size > (me ? tx.get(me).pending : 0);
    });
  } while (has_peers_ && watch_.look(session(), others_hold_rows_));
}

void MemberFeed::fetch(Loan& loan, std::size_t max) {
  // Recycling falls to the side that has time for it: a member that is behind leaves it to the
  // producers. A busy one releases several segments at once, for the cache misses of one.
  constexpr std::uint64_t segments_per_release = 4;
  if (!busy_ ||
      (cursor().slots_drained() != 0 &&
       cursor().segment_number() >= session().glance().oldest_segment() + segments_per_release))
    release_if_done();
  busy_ = false;
  for (;;) {
    survey();
    if (next_due_ms_ != Redelivery::never && next_due_ms_ <= session().now_ms()) [[unlikely]] {
      if (redeliver(loan, max)) return;
    } else if (deliver_new(session(), cursor(), seen_,
                           {group_, caller_, single_chance_ ? 1 : max, no_ack_, until()}, loan)) {
      if (no_ack_) note_done(cursor().position());
      if (has_peers_ && !loan.empty())
        team_pace().note_turn(seen_.position, cursor().position(), loan.size() < max);
      return;
    }
  }
}

bool MemberFeed::redeliver(Loan& loan, std::size_t max) {
  const Redelivery::Outcome outcome = redelivery_.take(session(), group_, caller_, max, no_ack_);
  if (outcome.dead_letter) move_dead_letter(outcome.dead_letter);
  loan.missed += outcome.missed;
  // A row whose entry is trimmed at this very moment stays pending, and comes as a deleted entry.
  fetch_rows(session(), redelivery_.taken(), true, loan);
  if (loan.empty() || no_ack_) release_consumed(session());
  return !loan.empty() || loan.missed != 0;
}

void MemberFeed::move_dead_letter(const Run& row) {
  constexpr Millis retry_after{1000};
  Loan loan;
  fetch_rows(session(), {&row, 1}, true, loan);
  const Entry& entry = loan.entries().front();
  // A power loss may have kept a letter, and taken all record of its move.
  const Position recovered_to{
      session().region().header().checkpoint.recovered_to.load(std::memory_order_relaxed)};
  try {
    if (!entry.deleted()) dead_letters_(entry, row.moving || row.first_position() < recovered_to);
  } catch (const Error&) {
    settle(loan.entries(), {Settlement::Kind::nack, retry_after});
    throw;
  }
  // A kill before this leaves the row pending. Whoever takes it repeats the move, to no effect.
  session().transact([&](Transaction& tx) {
    const GroupState group(tx, session().region(), group_);
    const Run pending = group.rows().find(entry.id());
    if (!pending) return;
    group.rows().drop(pending);
    ++group.edit_details().totals.dead_lettered;
  });
}

std::uint64_t MemberFeed::backlog(std::uint64_t enough) {
  survey();
  if (next_due_ms_ <= session().now_ms()) return enough;
  cursor().seek(seen_.position);
  return Feed::backlog(enough);
}

Timeout MemberFeed::due() {
  constexpr std::uint64_t longest_ms = 3'600'000;
  if (next_due_ms_ == Redelivery::never && !others_hold_rows_) return forever;
  const std::uint64_t now = session().now_ms();
  return Millis{std::min(next_due_ms_ - std::min(next_due_ms_, now),
                         others_hold_rows_ ? MemberWatch::ms_to_next_look(session()) : longest_ms)};
}

// The batch in hand may pin the segment, which would leave its wiping to a producer. So the release
// waits for the next read, and a producer that cannot wait is told to see to it.
void MemberFeed::note_done(Position done_to) {
  busy_ = std::exchange(done_to_, done_to) != done_to;
  if (done_to >= session().glance().oldest_end()) session().region().header().room.notify();
}

void MemberFeed::release_if_done() {
  // Each group asks once as it passes the end of a segment, so the last to pass finds it free.
  const Position end = session().glance().oldest_end();
  if (done_to_ < end || end == released_at_) return;
  released_at_ = end;
  // A durable stream's blocks come round again too late for a whole wipe to be of any use.
  release_segments(session(), session().region().durable() ? Wipe::slots : Wipe::whole);
}

std::size_t MemberFeed::settle(Entries entries, Settlement settlement) {
  begin_call();
  if (no_ack_) return 0;
  const Settled settled = settle_own(session(), group_, caller_, entries, settlement);
  note_done(settled.done_to);
  return settled.rows;
}

bool MemberFeed::settle(Id id, Settlement settlement) {
  begin_call();
  if (settlement.kind == Settlement::Kind::ack) return ack_ids(session(), group_, {&id, 1}) != 0;
  const Series one{Access::deleted(id, {}), 0, 1, 0};
  return settle(Access::entries({&one, 1}), settlement) != 0;
}

}  // namespace shmstream::engine
