#include "engine/group/group_state.h"

#include <shmstream/limits.h>

#include <algorithm>

namespace shmstream::engine {

void check_name(const Region& region, std::string_view kind, std::string_view name) {
  if (name.size() <= limits::member_name) return;
  region.fail(Errc::limit, fmt::format("a {}'s name of {} bytes is over the limit of {}", kind,
                                       name.size(), limits::member_name));
}

Caller::Caller(const Region& region, std::string_view consumer, shm::Presence process)
    : name(consumer), holder(process) {
  check_name(region, "consumer", consumer);
  digest = shm::Digest::of(consumer);
}

GroupState::GroupState(Transaction& tx, const Region& region, const GroupKey& key)
    : GroupState(tx, region, key.ref) {
  if (record_.uid != key.uid && !tx.doomed()) [[unlikely]] {
    region.fail(Errc::no_group, fmt::format("the group {} was destroyed", quote(key.name)));
  }
}

Position GroupState::done_to() const {
  const Position cursor = tx_.get(ref_).cursor.position;
  const Run first = pending().size != 0 ? rows().from(Id::min()) : Run{};
  return first ? std::min(cursor, first.first_position()) : cursor;
}

void GroupState::pass_hidden_segments() const {
  if (details().ahead == 0 || !tx_.has_room()) return;
  const auto segment = SegmentTable(tx_, region_).opened_by(record_.cursor.last_id);
  if (segment && segment->first > record_.cursor.position) edit_cursor().position = segment->first;
}

Ref<Member> GroupState::enlist(const Caller& caller, std::uint64_t now_ms) const {
  Ref<Member> ref = find_member(caller);
  if (!ref) [[unlikely]] {
    auto& members = edit_details().members;
    if (members.size >= limits::consumers) {
      region_.fail(Errc::limit, fmt::format("a group can have at most {} consumers; remove some",
                                            limits::consumers));
    }
    ref = tx_.create(Member{});
    Member& member = tx_.edit(ref);
    member.name = members.insert(tx_, caller.name, ref);
    member.group = ref_;
    member.self = ref;
  }
  Member& member = tx_.edit(ref);
  member.seen_ms = now_ms;
  if (member.holder == shm::Presence::nobody) tie(ref, caller.holder);
  return ref;
}

void GroupState::tie(Ref<Member> member, shm::Presence holder) const {
  shm::Presence& current = tx_.edit(member).holder;
  if (current == holder) return;
  auto& tied = tx_.edit(groups_root).tied;
  if (current != shm::Presence::nobody) {
    tied.erase(tx_, member);
    --edit_details().tied_members;
  }
  current = holder;
  if (holder != shm::Presence::nobody) {
    tied.insert(tx_, member);
    ++edit_details().tied_members;
  }
}

std::uint32_t GroupState::dismiss_step(Ref<Member> member, Rows fate) const {
  // Taking a member's rows only ever frees memory in the end, so nothing may refuse it.
  tx_.need(shm::Need::vital);
  const Run run = rows().from(Id::min(), member);
  if (!run) {
    tie(member, shm::Presence::nobody);
    edit_details().members.erase(tx_, tx_.get(member).name);
    tx_.destroy(member);
  } else if (fate == Rows::drop) {
    rows().drop(run);
  } else {
    rows().release(run, 0, run.deliveries);
    count_event(tx_);
  }
  return run.size();
}

}  // namespace shmstream::engine
