#include "engine/group/erasure.h"

#include <algorithm>

#include "engine/group/settling.h"
#include "engine/log/cursor.h"
#include "engine/log/release.h"
#include "engine/log/tombstones.h"
#include "engine/log/trim.h"

namespace shmstream::engine {
namespace {

enum class Reference : std::uint8_t { none, pending, unread };

Reference reference_to(Transaction& tx, const Region& region, Id id) {
  Reference found = Reference::none;
  each_group(tx, region, [&](const GroupState& group) {
    if (group.record().cursor.last_id < id) {
      found = Reference::unread;
    } else if (group.rows().find(id)) {
      found = Reference::pending;
    }
    return found != Reference::unread;
  });
  return found;
}

/// Drops the ID's row in every group but `spared`. False if the transaction ran out of room first.
bool drop_references(Transaction& tx, const Region& region, Id id, const GroupKey* spared) {
  each_group(tx, region, [&](const GroupState& group) {
    const Run row = group.rows().find(id);
    if (row && (spared == nullptr || group.record().uid != spared->uid)) group.rows().drop(row);
    return tx.has_room();
  });
  return tx.has_room();
}

/// Nothing means that the step must be taken again, in another transaction.
std::optional<Deletion> erase_step(Transaction& tx, const Region& region, Id id, Found found,
                                   RefPolicy policy, const GroupKey* acking) {
  const Run row = acking != nullptr ? GroupState(tx, region, *acking).rows().find(id) : Run{};
  if (acking != nullptr && !row) return Deletion::absent;
  if (policy == RefPolicy::remove && !drop_references(tx, region, id, acking)) return std::nullopt;
  if (row) GroupState(tx, region, *acking).rows().drop(row);
  if (policy == RefPolicy::acked && reference_to(tx, region, id) != Reference::none)
    return Deletion::referenced;
  if (!is_live(tx, found)) return row ? Deletion::deleted : Deletion::absent;
  bury(tx, {found.position, found.position + 1});
  Id& max_deleted = tx.edit(history_root).max_deleted;
  max_deleted = std::max(max_deleted, id);
  return Deletion::deleted;
}

}  // namespace

std::vector<Deletion> erase_ids(Session& session, std::span<const Id> ids, RefPolicy policy,
                                const GroupKey* acking) {
  const std::vector<Found> found = locate_all(session, ids);
  std::vector<Deletion> outcomes(ids.size());
  session.stepwise(std::size_t{0}, [&](Transaction& tx, std::size_t& next) {
    if (ids.empty()) return false;
    if (const auto outcome =
            erase_step(tx, session.region(), ids[next], found[next], policy, acking)) {
      outcomes[next++] = *outcome;
    }
    return next < ids.size();
  });
  release_segments(session);
  return outcomes;
}

std::uint64_t trim_with_policy(Session& session, const Trim& trim) {
  if (trim.policy == RefPolicy::keep || session.read(groups_root).directory.size == 0)
    return trim_head(session, trim);

  struct Progress {
    std::size_t next = 0;
    std::uint64_t removed = 0;
    bool finished = false;
  };
  constexpr std::uint64_t most_entries_per_round = 256;
  const Region& region = session.region();
  const TrimGoal goal(session, trim);
  Cursor cursor(session, Cursor::Mode::browse);
  Progress total;
  for (std::uint64_t round_size = 2; !total.finished;
       round_size = std::min(round_size * 2, most_entries_per_round)) {
    Loan loan;
    loan.lend_from(session);
    cursor.read(loan, round_size, goal.end());
    if (loan.empty()) break;
    total = session.stepwise(Progress{.removed = total.removed}, [&](Transaction& tx,
                                                                     Progress& progress) {
      const Entry& entry = loan.entries()[progress.next];
      const Position position = Access::position(entry);
      const Reference reference =
          trim.policy == RefPolicy::acked ? reference_to(tx, region, entry.id()) : Reference::none;
      // What one group has yet to read, it has yet to read of every later entry too.
      progress.finished = reference == Reference::unread || goal.quota(tx, progress.removed) == 0;
      if (progress.finished) return false;
      if (reference == Reference::none && stretch_at(tx, position).live) {
        if (trim.policy == RefPolicy::remove && !drop_references(tx, region, entry.id(), nullptr))
          return true;
        if (position == tx.get(bounds_root).head) {
          advance_head(tx, position + 1);
        } else {
          bury(tx, {position, position + 1});
        }
        ++progress.removed;
      }
      return ++progress.next < loan.size();
    });
  }
  release_segments(session);
  return total.removed;
}

}  // namespace shmstream::engine
