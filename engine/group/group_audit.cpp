// Checks that the groups' trees and counts agree with each other.

#include <algorithm>
#include <map>
#include <optional>
#include <set>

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

constexpr std::string_view list_disagrees = "a pending list disagrees with itself";

/// What the pages of a list hold, for its counts and its other trees to be checked against.
struct Holdings {
  struct Share {
    std::uint64_t rows = 0;
    std::uint64_t pages = 0;
  };

  std::uint64_t rows = 0;
  std::uint64_t records = 0;
  std::uint64_t pages_with_owners = 0;
  /// By the index of the member, which is zero for released rows.
  std::map<std::uint32_t, Share> shares;
  std::optional<Id> last_id;
};

void audit_page(Transaction& tx, const PendingList& list, Ref<Page> ref, Holdings& holdings) {
  const Page page = tx.get(ref);
  tx.require(holdings.last_id < page.floor, "pending rows overlap");
  std::set<std::uint32_t> owners;
  RunReader reader(tx, page);
  tx.require(reader.left() != 0 || page.floor == Id::min(), list_disagrees);
  for (Run run; reader.next(run);) {
    tx.require(page.since(run.kind()) <= run.stamp, list_disagrees);
    holdings.last_id = run.last_id();
    holdings.rows += run.size();
    holdings.shares[run.owner.index].rows += run.size();
    owners.insert(run.owner.index);
  }
  for (const std::uint32_t owner : owners) {
    ++holdings.shares[owner].pages;
    const Ref<Page> filed = owner == 0 ? list.released.find(tx, page.released_key())
                                       : tx.get(Ref<Member>{owner}).pages.find(tx, page.id_key());
    tx.require(filed == ref, list_disagrees);
  }
  if (owners.size() > owners.count(0)) {
    ++holdings.pages_with_owners;
    tx.require(list.owned.find(tx, page.owned_key()) == ref, list_disagrees);
  }
  holdings.records += 1 + page.body.size() - std::ranges::count(page.body, Ref<Page::Piece>{});
}

std::uint64_t audit_group(Transaction& tx, const GroupState& group, std::uint64_t& tied) {
  const PendingList list = group.pending();
  Holdings holdings;
  list.by_id.scan(tx, 0, [&](Ref<Page> ref, const Page&) {
    audit_page(tx, list, ref, holdings);
    return true;
  });
  const shm::radix::Census owned = list.owned.census(tx);
  const shm::radix::Census released = list.released.census(tx);
  tx.require(list.by_id.find(tx, to_key(Id::min())) && list.by_id.last(tx) == list.last,
             list_disagrees);
  tx.require(holdings.rows == list.size && holdings.shares[0].rows == list.released_size &&
                 holdings.shares[0].pages == released.leaves &&
                 holdings.pages_with_owners == owned.leaves,
             list_disagrees);

  constexpr std::uint64_t own_records = 3;
  const GroupDetails details = group.details();
  std::uint64_t records = own_records + holdings.records + list.by_id.census(tx).nodes +
                          owned.nodes + released.nodes + audit_names(tx, details.members);
  std::uint64_t owned_rows = 0;
  std::uint32_t tied_here = 0;
  details.members.scan(tx, [&](Ref<Member> ref) {
    const Member member = tx.get(ref);
    const Holdings::Share share = holdings.shares[ref.index];
    const shm::radix::Census pages = member.pages.census(tx);
    tx.require(share.rows == member.pending && share.pages == pages.leaves && member.self == ref,
               list_disagrees);
    owned_rows += share.rows;
    tied_here += member.holder != shm::Presence::nobody ? 1 : 0;
    records += 1 + pages.nodes;
    return true;
  });
  tx.require(owned_rows + list.released_size == list.size && tied_here == details.tied_members,
             list_disagrees);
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
