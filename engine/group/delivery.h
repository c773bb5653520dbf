#pragma once

// Handing entries to a member. New entries are read from the log first and then won by one
// transaction, which moves the cursor and makes them pending. A kill leaves them new or pending.

#include <cstddef>
#include <cstdint>
#include <span>

#include "engine/group/group_state.h"
#include "engine/log/cursor.h"

namespace shmstream::engine {

struct NewEntries {
  const GroupKey& group;
  const Caller& caller;
  std::size_t max;
  bool no_ack;
  Position until = Position::end_of_time;
};

/// Adds entries after the group's cursor, which was last `seen`, to the loan; or counts a gap.
/// False if the cursor has moved in the meantime, or it only passed entries that are not for it.
bool deliver_new(Session& session, Cursor& cursor, GroupCursor seen, const NewEntries& request,
                 Loan& loan);

/// XREADGROUP with `>`.
Batch read_new(Session& session, const NewEntries& request);

/// Adds the entries of pending rows to the loan. One whose data is gone is left out, or with
/// `keep_deleted` comes as a deleted entry.
void fetch_rows(Session& session, std::span<const Run> runs, bool keep_deleted, Loan& loan);

/// The rows of the first entries, as far as they fit in one run. `entries` are in ID order.
Run run_of(const Entries& entries);

}  // namespace shmstream::engine
