#pragma once

// The table cells and tables that ls, info and top share.

#include <span>
#include <string>

#include "tools/shmctl/status/status.h"
#include "tools/shmctl/status/table.h"

namespace shmctl {

/// The time from `then` until the status was taken.
shmstream::Millis age_of(shmstream::Time then, const StreamStatus& status);

/// The share of the log's memory that is in use.
std::string memory_cell(const shmstream::StreamInfo& info);
std::string disk_cell(const shmstream::StreamInfo& info);
std::string oldest_pending_cell(const shmstream::GroupInfo& group);

/// "GROUP", or "STREAM/GROUP" if `qualified`.
std::string group_cell(const StreamStatus& status, const GroupStatus& group, bool qualified);

Table consumer_table(std::span<const StreamStatus> statuses, bool qualified);
Table process_table(std::span<const StreamStatus> statuses, bool qualified);

}  // namespace shmctl
