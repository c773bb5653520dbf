#pragma once

// Deleting and trimming entries, with regard to the groups that refer to them.

#include <shmstream/stream.h>

#include <cstdint>
#include <span>
#include <vector>

#include "engine/group/group_state.h"

namespace shmstream::engine {

/// With `acking`, an entry goes only if it is pending in that group, and is acked there first.
std::vector<Deletion> erase_ids(Session& session, std::span<const Id> ids, RefPolicy policy,
                                const GroupKey* acking);

/// `trim` names one threshold.
std::uint64_t trim_with_policy(Session& session, const Trim& trim);

}  // namespace shmstream::engine
