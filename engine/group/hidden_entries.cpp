#include "engine/group/hidden_entries.h"

#include <algorithm>
#include <optional>
#include <vector>

#include "engine/group/group_state.h"
#include "engine/log/seeking.h"

namespace shmstream::engine {
namespace {

struct Ahead {
  Ref<GroupRecord> ref;
  std::uint64_t uid;
  Id last_id;
};

std::vector<Ahead> list_ahead(Transaction& tx, const Region& region) {
  std::vector<Ahead> found;
  if (tx.get(groups_root).any_ahead == 0) return found;
  tx.get(groups_root).directory.scan(tx, [&](Ref<GroupRecord> ref) {
    const GroupState group(tx, region, ref);
    if (group.details().ahead != 0)
      found.push_back({ref, group.record().uid, group.record().cursor.last_id});
    return true;
  });
  if (found.empty()) tx.edit(groups_root).any_ahead = 0;
  return found;
}

/// Nothing if that lies in a file which cannot be read: a trim must not wait for it.
std::optional<Position> first_after(Session& session, Id id) try {
  return resolve(session, From::after(id)).position;
} catch (const Error& error) {
  if (error.code() == Errc::gone || !session.region().durable()) throw;
  return std::nullopt;
}

void move_on(Session& session, const Ahead& ahead) {
  const bool reached = session.tail().top >= ahead.last_id;
  const std::optional<Position> shown = first_after(session, ahead.last_id);
  if (!shown) return;
  const bool all_hidden = session.tail().top <= ahead.last_id;
  session.transact([&](Transaction& tx) {
    const GroupState group(tx, session.region(), ahead.ref);
    if (group.record().uid != ahead.uid || group.record().cursor.last_id != ahead.last_id) return;
    // A search stops at the head. If a trim has won the race, too many are counted, never too few.
    if (all_hidden || *shown > tx.get(bounds_root).head)
      group.edit_cursor().position = std::max(group.record().cursor.position, *shown);
    if (reached) group.edit_details().ahead = 0;
  });
}

}  // namespace

void pass_hidden_entries(Session& session) {
  const auto list = [&](Transaction& tx) { return list_ahead(tx, session.region()); };
  for (const Ahead& ahead : session.transact(list)) move_on(session, ahead);
}

}  // namespace shmstream::engine
