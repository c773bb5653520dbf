#pragma once

// Acks and nacks.

#include <shmstream/group.h>

#include <cstddef>
#include <span>

#include "engine/group/group_state.h"
#include "engine/log/feed.h"

namespace shmstream::engine {

/// Drops the rows, whoever owns them.
std::size_t ack_ids(Session& session, const GroupKey& key, std::span<const Id> ids);
std::size_t nack_ids(Session& session, const GroupKey& key, std::span<const Id> ids,
                     const NackOptions& options);
void restore_row(Session& session, const GroupKey& key, const PendingRow& row);

struct Settled {
  std::size_t rows = 0;
  /// How far the group is now done.
  Position done_to{};
};

/// Applies to those of `entries`, which are in ID order, that the caller still owns.
Settled settle_own(Session& session, const GroupKey& key, const Caller& caller, Entries entries,
                   Settlement settlement);

/// Where each ID's entry is, if it exists. A transaction must still check that it is live.
std::vector<Found> locate_all(Session& session, std::span<const Id> ids);
bool is_live(Transaction& tx, Found found);

}  // namespace shmstream::engine
