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

/// From the digest of a member's name to its place among those saved.
using MemberIndex = std::map<shm::Key, std::uint32_t>;

SavedRun save_run(Transaction& tx, const Run& run, const MemberIndex& index_of) {
  SavedRun saved{run.last, run.position, run.mask, run.stamp, SavedRun::no_owner, run.deliveries};
  if (!run.owner) return saved;
  if (const auto owner = index_of.find(tx.get(tx.get(run.owner).name).key());
      owner != index_of.end()) {
    saved.owner = owner->second;
  } else {
    // A member that is newer than the index leaves its rows ownerless, and so due.
    saved.stamp = Stamp::at(0, run.stamp.order());
  }
  return saved;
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
  saved.members = collect<SavedMember>(
      session, [&](Transaction& tx) { return GroupState(tx, region, key).details().members.names; },
      [](Transaction& tx, Ref<shm::Name> name) {
        const Member member = tx.get(Ref<Member>{tx.get(name).object});
        return SavedMember{
            shm::Name::read(tx, name),
            {member.seen_ms, member.active_ms, member.holder != shm::Presence::nobody ? 1U : 0U}};
      });
  MemberIndex index_of;
  for (const SavedMember& member : saved.members) {
    index_of.emplace(shm::Digest::of(member.name).key(),
                     static_cast<std::uint32_t>(index_of.size()));
  }

  // The scan goes by ID: rows move between runs and pages as they are claimed, but keep their IDs.
  Id from = Id::min();
  do {
    const std::size_t count = saved.runs.size();
    session.transact([&](Transaction& tx) {
      saved.runs.resize(count);
      for (const Run& run : GroupState(tx, region, key).rows().page_from(from))
        saved.runs.push_back(save_run(tx, run.tight(), index_of));
    });
    from = saved.runs.size() == count ? Id::min() : saved.runs.back().last.next();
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
  std::vector<Ref<Member>> members;
  for (const SavedMember& member : saved.members) {
    const Caller caller(region, member.name,
                        member.facts.tied != 0 ? shm::Presence::departed : shm::Presence::nobody);
    members.push_back(change([&](Transaction& tx) {
      const Ref<Member> added = GroupState(tx, region, ref).enlist(caller, member.facts.seen_ms);
      tx.edit(added).active_ms = member.facts.active_ms;
      return added;
    }));
  }
  for (const SavedRun& run : saved.runs) {
    const Ref<Member> owner = run.owner < members.size() ? members[run.owner] : Ref<Member>{};
    change([&](Transaction& tx) {
      const Run rows{run.last, run.position, run.mask, run.stamp, owner, run.deliveries};
      GroupState(tx, region, ref).rows().edit_page_at(rows.first_id(), [&](OpenPage& page) {
        page.put(rows);
      });
    });
  }
}

}  // namespace

Snapshot capture(Session& session) {
  const Region& region = session.region();
  Snapshot snapshot;
  Snapshot::Facts& facts = snapshot.facts;
  facts.identity = region.charter().identity;
  facts.settings = region.charter().settings;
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
}

}  // namespace shmstream::engine
