#pragma once

// Looking at a group. Nothing here changes it.

#include <shmstream/group.h>

#include <vector>

#include "engine/group/group_state.h"

namespace shmstream::engine {

GroupInfo describe_group(Session& session, const GroupKey& key);
std::vector<ConsumerInfo> describe_members(Session& session, const GroupKey& key);
PendingSummary summarize_pending(Session& session, const GroupKey& key);
std::vector<PendingRow> list_pending(Session& session, const GroupKey& key,
                                     const PendingQuery& query);

/// Adds one PendingRow for each of `rows`.
void describe_rows(Transaction& tx, const Run& rows, std::vector<PendingRow>& out);

/// Checks the groups' structures, and returns how many records they take up.
std::uint64_t audit_groups(Transaction& tx, const Region& region);

}  // namespace shmstream::engine
