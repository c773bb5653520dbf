#pragma once

// Making, finding, changing and destroying groups and their members.

#include <shmstream/group.h>

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "engine/group/group_state.h"

namespace shmstream::engine {

/// Adds a group within a transaction. Its name is free.
Ref<GroupRecord> add_group(Transaction& tx, std::string_view name, std::uint64_t uid,
                           GroupCursor cursor, const GroupDetails& details);

struct OpenedGroup {
  GroupKey key;
  bool created = false;
};

/// Finds the group, or creates it.
OpenedGroup open_group(Session& session, std::string_view name, From from,
                       const GroupSettings& settings);
std::optional<GroupKey> find_group(Session& session, std::string_view name);
/// In byte order of name.
std::vector<GroupKey> list_groups(Session& session);
bool destroy_group(Session& session, std::string_view name);
/// Frees what destroyed groups left, including any whose destroyer died.
void sweep_groups(Session& session);
/// One step of that. False if there is nothing to free.
bool sweep_step(Transaction& tx, const Region& region);

void configure_group(Session& session, const GroupKey& key, const GroupChange& change);
/// With `only_forwards`, a cursor that is already past `from` stays.
void seek_group(Session& session, const GroupKey& key, From from, bool only_forwards);

bool create_member(Session& session, const GroupKey& key, const Caller& caller);
/// Returns how many rows it had. A caller that has a holder removes only a member with that holder.
std::uint64_t remove_member(Session& session, const GroupKey& key, const Caller& caller,
                            GroupState::Rows fate);

// For the `consumed` retention mode.

/// Every group is done with the entries below this. It stops at a group that is short of `wanted`.
Position consumed_to(Transaction& tx, const Region& region, Position wanted = {});
std::string blame_group(Session& session);
/// Recycles the segments that every group is now done with.
void release_consumed(Session& session);

}  // namespace shmstream::engine
