#include "engine/store/snapshot.h"

#include <algorithm>
#include <map>

#include "engine/group/groups.h"
#include "engine/log/collect.h"
#include "engine/log/rollover.h"
#include "engine/log/tombstones.h"
#include "engine/region/paths.h"

namespace shmstream::engine {
namespace {

/// From the digest of a member's name to its number among those saved.
using MemberIndex = std::map<shm::Key, std::uint32_t>;

Run save_run(Transaction& tx, Run run, const MemberIndex& index_of) {
  if (!run.owner) return run;
  const auto owner = index_of.find(tx.get(tx.get(run.owner).name).key());
  run.owner = {owner != index_of.end() ? owner->second : 0};
  // A member that is not in the index leaves its rows ownerless, and so due.
  if (!run.owner) run.stamp = Stamp::at(0, run.stamp.order());
  return run;
}

/// In the order of their records, so that the differences between owners stay small.
std::vector<SavedMember> capture_members(Session& session, const GroupKey& key) {
  using Listed = std::pair<std::uint32_t, SavedMember>;
  std::vector<Listed> listed = collect<Listed>(
      session,
      [&](Transaction& tx) {
        return GroupState(tx, session.region(), key).details().members.names;
      },
      [](Transaction& tx, Ref<shm::Name> name) {
        const Member member = tx.get(Ref<Member>{tx.get(name).object});
        const SavedMember::Facts facts{member.seen_ms, member.active_ms,
                                       member.holder != shm::Presence::nobody ? 1U : 0U};
        return Listed{member.self.index, {shm::Name::read(tx, name), facts}};
      });
  // While members come and go, the scan can meet more than a group may have.
  listed.resize(std::min<std::size_t>(listed.size(), limits::consumers));
  std::ranges::sort(listed, {}, &Listed::first);
  std::vector<SavedMember> members(listed.size());
  std::ranges::transform(listed, members.begin(), &Listed::second);
  return members;
}

/// The cursor is read first. A row below it that is missing from the later scan has been acked.
SavedGroup capture_group(Session& session, const GroupKey& key) {
  const Region& region = session.region();
  SavedGroup saved{key.name, {}, {}, {}};
  saved.facts = session.transact([&](Transaction& tx) {
    const GroupState group(tx, region, key);
    const GroupDetails details = group.details();
    return SavedGroup::Facts{group.record().cursor,  details.totals,
                             group.pending().order,  details.redeliver_after_ms,
                             details.max_deliveries, details.ahead};
  });
  saved.members = capture_members(session, key);
  MemberIndex index_of;
  for (const SavedMember& member : saved.members) {
    index_of.emplace(shm::Digest::of(member.name).key(),
                     static_cast<std::uint32_t>(index_of.size() + 1));
  }

  // The scan goes by ID: rows move between runs and pages as they are claimed, but keep their IDs.
  Id from = Id::min();
  do {
    const Runs runs = session.transact([&](Transaction& tx) {
      Runs page = GroupState(tx, region, key).rows().page_from(from);
      for (Run& run : page) run = save_run(tx, run.tight(), index_of);
      return page;
    });
    save_page(saved.rows, {runs.data(), runs.size()});
    from = runs.empty() ? Id::min() : runs.back().last.next();
  } while (from != Id::min());
  return saved;
}

void restore_group(Session& session, const SavedGroup& saved) {
  const Region& region = session.region();
  GroupDetails details{};
  details.totals = saved.facts.totals;
  details.redeliver_after_ms = saved.facts.redeliver_after_ms;
  details.max_deliveries = saved.facts.max_deliveries;
  details.ahead = saved.facts.ahead != 0 ? 1 : 0;
  const auto change = [&](auto&& body) {
    return session.transact([&](Transaction& tx) {
      tx.need(shm::Need::vital);
      return body(tx);
    });
  };
  const Ref<GroupRecord> ref = change([&](Transaction& tx) {
    const Ref<GroupRecord> added =
        add_group(tx, saved.name, random_number(), saved.facts.cursor, details);
    tx.edit(tx.get(added).pending).order = saved.facts.order;
    return added;
  });
  std::vector<Ref<Member>> members(1);
  for (const SavedMember& member : saved.members) {
    const Caller caller(region, member.name,
                        member.facts.tied != 0 ? shm::Presence::departed : shm::Presence::nobody);
    members.push_back(change([&](Transaction& tx) {
      const Ref<Member> added = GroupState(tx, region, ref).enlist(caller, member.facts.seen_ms);
      tx.edit(added).active_ms = member.facts.active_ms;
      return added;
    }));
  }
  each_saved_page(saved.rows, [&](Runs& runs) {
    for (Run& run : runs) run.owner = members[run.owner.index];
    change([&](Transaction& tx) { OpenPage::restore(tx, tx.get(ref).pending, runs); });
  });
}

}  // namespace

Snapshot capture(Session& session) {
  const Region& region = session.region();
  Snapshot snapshot;
  Snapshot::Facts& facts = snapshot.facts;
  facts.identity = region.charter().identity;
  facts.settings = region.charter().chosen;
  facts.id_floor = region.header().checkpoint.id_floor.load(std::memory_order_relaxed);
  facts.dedup = save_keys(session, snapshot.keys);
  // Tombstones are read before the head, which may swallow them. The head is read before the
  // groups, which it follows.
  snapshot.tombstones = collect<Tombstone>(
      session, [](Transaction& tx) { return tx.get(log_root).tombstones; },
      [](Transaction& tx, Ref<Tombstone> ref) { return tx.get(ref); });
  session.transact([&](Transaction& tx) {
    facts.head = tx.get(bounds_root).head;
    facts.trimmed_to = tx.get(bounds_root).trimmed_to;
    facts.limits = tx.get(limits_root);
    facts.history = tx.get(history_root);
  });
  for (const GroupKey& key : list_groups(session)) {
    try {
      snapshot.groups.push_back(capture_group(session, key));
    } catch (const Error& error) {
      if (error.code() != Errc::no_group) throw;
    }
  }
  return snapshot;
}

void restore(Session& session, const Snapshot& snapshot) {
  const Snapshot::Facts& facts = snapshot.facts;
  session.region().header().checkpoint.id_floor.store(facts.id_floor, std::memory_order_relaxed);
  session.region().header().checkpoint.recovered_to.store(ordinal(facts.mark),
                                                          std::memory_order_relaxed);
  session.transact([&](Transaction& tx) {
    tx.edit(limits_root) = facts.limits;
    tx.edit(history_root) = facts.history;
    tx.edit(bounds_root).head = facts.head;
    tx.edit(bounds_root).trimmed_to = facts.trimmed_to;
    Mark& mark = tx.edit(mark_root);
    mark.position = facts.mark;
    mark.id = facts.mark_id;
    mark.epoch = facts.open_from.epoch;
  });
  open_log(session, {facts.mark, facts.top});
  for (const FileSpan& span : snapshot.files)
    session.transact([&](Transaction& tx) { extend_files(tx, span); });
  // Tombstones may have been seen before they merged, and so overlap each other or the head.
  for (const Tombstone& grave : snapshot.tombstones) bury_all(session, grave);
  restore_keys(session, facts.dedup, snapshot.keys);
  for (const SavedGroup& group : snapshot.groups) restore_group(session, group);
  constexpr std::uint32_t working_records = 64;
  if (!session.transact([](Transaction& tx) { return tx.can_allocate(working_records); }))
    session.region().exhausted(false);
}

}  // namespace shmstream::engine
