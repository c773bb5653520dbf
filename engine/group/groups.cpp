#include "engine/group/groups.h"

#include <shmstream/limits.h>

#include <algorithm>
#include <limits>

#include "engine/group/hidden_entries.h"
#include "engine/log/collect.h"
#include "engine/log/release.h"
#include "engine/log/seeking.h"
#include "engine/region/paths.h"

namespace shmstream::engine {
namespace {

std::uint32_t checked_lease(const Region& region, Millis lease) {
  if (lease < Millis{0} || lease.count() > std::numeric_limits<std::uint32_t>::max()) {
    region.fail(Errc::invalid_argument, "redeliver_after must be from 0 to 49 days");
  }
  return static_cast<std::uint32_t>(lease.count());
}

}  // namespace

Ref<GroupRecord> add_group(Transaction& tx, std::string_view name, std::uint64_t uid,
                           GroupCursor cursor, const GroupDetails& details) {
  const Ref<GroupRecord> ref =
      tx.create(GroupRecord{uid, cursor, PendingRows::create(tx), tx.create(details), {}, {}});
  tx.edit(groups_root).any_ahead |= details.ahead;
  tx.edit(ref).name = tx.edit(groups_root).directory.insert(tx, name, ref);
  return ref;
}

OpenedGroup open_group(Session& session, std::string_view name, From from,
                       const GroupSettings& settings) {
  const Region& region = session.region();
  check_name(region, "group", name);
  GroupDetails details{};
  details.redeliver_after_ms = checked_lease(region, settings.redeliver_after);
  details.max_deliveries = settings.max_deliveries;
  if (const std::optional<GroupKey> key = find_group(session, name)) return {*key, false};

  session.note_change();
  sweep_groups(session);
  const Id top = session.tail().top;
  const Tail start = resolve(session, from);
  details.ahead = from.skip > top ? 1 : 0;
  const std::uint64_t uid = random_number();
  OpenedGroup opened = session.transact([&](Transaction& tx) -> OpenedGroup {
    const auto directory = tx.get(groups_root).directory;
    if (const Ref<GroupRecord> ref = directory.find(tx, shm::Digest::of(name))) {
      return {{ref, tx.get(ref).uid, std::string{name}}, false};
    }
    if (directory.size >= limits::groups) {
      region.fail(Errc::limit,
                  fmt::format("it can have at most {} groups; destroy some", limits::groups));
    }
    const GroupCursor cursor{std::max(start.position, tx.get(bounds_root).head), start.top};
    return {{add_group(tx, name, uid, cursor, details), uid, std::string{name}}, true};
  });
  if (details.ahead != 0) pass_hidden_entries(session);
  return opened;
}

std::optional<GroupKey> find_group(Session& session, std::string_view name) {
  const shm::Digest digest = shm::Digest::of(name);
  return session.transact([&](Transaction& tx) {
    const Ref<GroupRecord> ref = tx.get(groups_root).directory.find(tx, digest);
    return ref ? std::optional{GroupKey{ref, tx.get(ref).uid, std::string{name}}} : std::nullopt;
  });
}

std::vector<GroupKey> list_groups(Session& session) {
  std::vector<GroupKey> keys = collect<GroupKey>(
      session, [](Transaction& tx) { return tx.get(groups_root).directory.names; },
      [](Transaction& tx, Ref<shm::Name> name) {
        const Ref<GroupRecord> ref{tx.get(name).object};
        return GroupKey{ref, tx.get(ref).uid, shm::Name::read(tx, name)};
      });
  std::ranges::sort(keys, {}, &GroupKey::name);
  return keys;
}

bool destroy_group(Session& session, std::string_view name) {
  session.note_change();
  const bool found = session.transact([&](Transaction& tx) {
    Groups& groups = tx.edit(groups_root);
    const Ref<GroupRecord> ref = groups.directory.find(tx, shm::Digest::of(name));
    if (!ref) return false;
    GroupRecord& group = tx.edit(ref);
    groups.directory.erase(tx, std::exchange(group.name, {}));
    group.uid = 0;
    group.next_destroyed = std::exchange(groups.destroyed, ref);
    count_event(tx);
    return true;
  });
  session.announce();
  sweep_groups(session);
  release_consumed(session);
  return found;
}

bool sweep_step(Transaction& tx, const Region& region) {
  const Ref<GroupRecord> ref = tx.get(groups_root).destroyed;
  if (!ref) return false;
  const GroupState group(tx, region, ref);
  if (const Run run = group.rows().from(Id::min())) {
    group.rows().drop(run);
  } else if (const Ref<shm::Name> name = group.details().members.names.first(tx)) {
    group.dismiss_step({tx.get(name).object}, GroupState::Rows::drop);
  } else {
    tx.edit(groups_root).destroyed = group.record().next_destroyed;
    group.rows().destroy();
    tx.destroy(group.record().details);
    tx.destroy(ref);
  }
  return true;
}

void sweep_groups(Session& session) {
  session.stepwise(0, [&](Transaction& tx, int) { return sweep_step(tx, session.region()); });
}

void configure_group(Session& session, const GroupKey& key, const GroupChange& change) {
  session.transact([&](Transaction& tx) {
    GroupDetails& details = GroupState(tx, session.region(), key).edit_details();
    if (change.redeliver_after)
      details.redeliver_after_ms = checked_lease(session.region(), *change.redeliver_after);
    if (change.max_deliveries) details.max_deliveries = *change.max_deliveries;
    count_event(tx);
  });
  session.announce();
}

void seek_group(Session& session, const GroupKey& key, From from, bool only_forwards) {
  const Id top = session.tail().top;
  const Tail start = resolve(session, from);
  const std::uint32_t ahead = from.skip > top ? 1 : 0;
  session.transact([&](Transaction& tx) {
    const GroupState group(tx, session.region(), key);
    if (only_forwards && start.top <= group.record().cursor.last_id) return;
    group.edit_cursor() = {std::max(start.position, tx.get(bounds_root).head), start.top};
    group.edit_details().ahead = ahead;
    tx.edit(groups_root).any_ahead |= ahead;
    count_event(tx);
  });
  if (ahead != 0) pass_hidden_entries(session);
  session.announce();
  release_consumed(session);
}

bool create_member(Session& session, const GroupKey& key, const Caller& caller) {
  return session.transact([&](Transaction& tx) {
    const GroupState group(tx, session.region(), key);
    return !group.find_member(caller) && group.enlist(caller, session.now_ms());
  });
}

std::uint64_t remove_member(Session& session, const GroupKey& key, const Caller& caller,
                            GroupState::Rows fate) {
  const std::uint64_t total =
      session.stepwise(std::uint64_t{0}, [&](Transaction& tx, std::uint64_t& rows) {
        const GroupState group(tx, session.region(), key);
        const Ref<Member> member = group.find_member(caller);
        if (!member ||
            (caller.holder != shm::Presence::nobody && tx.get(member).holder != caller.holder))
          return false;
        const std::uint32_t taken = group.dismiss_step(member, fate);
        rows += taken;
        return taken != 0;
      });
  session.announce();
  release_consumed(session);
  return total;
}

Position consumed_to(Transaction& tx, const Region& region, Position wanted) {
  std::optional<Position> lowest;
  each_group(tx, region, [&](const GroupState& group) {
    group.pass_hidden_segments();
    lowest = std::min(lowest.value_or(Position::end_of_time), group.done_to());
    return *lowest >= wanted;
  });
  return lowest.value_or(Position{});
}

std::string blame_group(Session& session) {
  const Position tail = session.tail().position;
  return session.transact([&](Transaction& tx) {
    const Position lowest = consumed_to(tx, session.region());
    std::string blame = "entries that no group exists to consume; create one, or trim the stream";
    each_group(tx, session.region(), [&](const GroupState& group) {
      if (group.done_to() != lowest) return true;
      blame = fmt::format(
          "the group {}, which has {} entries unread and {} pending; run a consumer of it, or "
          "destroy it",
          quote(shm::Name::read(tx, group.record().name)),
          distance(group.record().cursor.position, tail), group.pending().size);
      return false;
    });
    return blame;
  });
}

void release_consumed(Session& session) {
  if (session.region().retain() == Retain::consumed) release_segments(session);
}

}  // namespace shmstream::engine
