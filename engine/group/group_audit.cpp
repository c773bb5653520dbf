// Checks that the groups' trees and counts agree with each other.

#include "engine/group/group_info.h"

namespace shmstream::engine {
namespace {

template <class T>
std::uint64_t audit_names(Transaction& tx, const shm::Directory<T>& directory) {
  const shm::radix::Census census = directory.names.census(tx);
  tx.require(census.leaves == directory.size, "a directory has lost count of its names");
  std::uint64_t records = census.nodes;
  directory.names.scan(tx, 0, [&](Ref<shm::Name>, const shm::Name& name) {
    records += name.records();
    return true;
  });
  return records;
}

std::uint64_t audit_group(Transaction& tx, const GroupState& group, std::uint64_t& tied) {
  constexpr std::string_view disagrees = "a pending list disagrees with itself";
  const PendingList list = group.pending();
  std::uint64_t rows = 0;
  std::uint64_t released = 0;
  std::optional<Id> previous;
  list.by_id.scan(tx, 0, [&](Ref<Run> ref, const Run& run) {
    tx.require(run && previous < run.first_id() && run.first_id() <= run.last,
               "pending rows overlap");
    tx.require((run.owner ? list.by_time : list.released).find(tx, run.time_key()) == ref,
               disagrees);
    previous = run.last;
    rows += run.size();
    released += run.owner ? 0 : run.size();
    return true;
  });
  const shm::radix::Census by_id = list.by_id.census(tx);
  const shm::radix::Census by_time = list.by_time.census(tx);
  const shm::radix::Census by_release = list.released.census(tx);
  tx.require(rows == list.size && released == list.released_size &&
                 by_id.leaves == by_time.leaves + by_release.leaves,
             disagrees);

  constexpr std::uint64_t own_records = 3;
  const GroupDetails details = group.details();
  std::uint64_t records = own_records + by_id.leaves + by_id.nodes + by_time.nodes +
                          by_release.nodes + audit_names(tx, details.members);
  std::uint64_t owned = 0;
  std::uint32_t tied_here = 0;
  details.members.scan(tx, [&](Ref<Member> ref) {
    const Member member = tx.get(ref);
    std::uint64_t its_rows = 0;
    member.rows.scan(tx, 0, [&](Ref<Run>, const Run& run) {
      its_rows += run.owner == ref ? run.size() : 0;
      return true;
    });
    tx.require(its_rows == member.pending && member.self == ref, disagrees);
    owned += its_rows;
    tied_here += member.holder != shm::Presence::nobody ? 1 : 0;
    records += 1 + member.rows.census(tx).nodes;
    return true;
  });
  tx.require(owned + released == rows && tied_here == details.tied_members, disagrees);
  tied += tied_here;
  return records;
}

}  // namespace

std::uint64_t audit_groups(Transaction& tx, const Region& region) {
  const Groups groups = tx.get(groups_root);
  const shm::radix::Census ties = groups.tied.census(tx);
  std::uint64_t records = audit_names(tx, groups.directory) + ties.nodes;
  std::uint64_t tied = 0;
  each_group(tx, region, [&](const GroupState& group) {
    records += audit_group(tx, group, tied);
    return true;
  });
  for (Ref<GroupRecord> ref = groups.destroyed; ref; ref = tx.get(ref).next_destroyed) {
    records += audit_group(tx, GroupState(tx, region, ref), tied);
  }
  tx.require(tied == ties.leaves, "it has lost count of its consumers");
  return records;
}

}  // namespace shmstream::engine
