#pragma once

// What the heap holds about groups.

#include <cstdint>

#include "engine/group/run.h"
#include "shm/directory.h"

namespace shmstream::engine {

struct GroupRecord;

struct Member {
  /// The process of its Consumer, or nobody.
  shm::Presence holder;
  std::uint64_t seen_ms;
  /// Zero until an entry first became pending for it.
  std::uint64_t active_ms;
  std::uint64_t pending;
  RunsById rows;
  Ref<shm::Name> name;
  Ref<GroupRecord> group;
  Ref<Member> self;

  [[nodiscard]] shm::Key tie_key() const {
    return shm::make_key(static_cast<std::uint64_t>(holder), self.index);
  }
};

/// Each run is in `by_id`, and also either in its owner's tree and `by_time`, or in `released`.
/// Runs do not overlap: each begins after the `last` of the one before.
struct PendingList {
  std::uint64_t size;
  std::uint64_t released_size;
  /// Counts stamps.
  std::uint64_t order;
  Stamp latest;
  RunsById by_id;
  RunsByTime by_time;
  RunsByTime released;
};

struct GroupTotals {
  std::uint64_t missed;
  std::uint64_t redelivered;
  std::uint64_t dead_lettered;
};

struct GroupDetails {
  GroupTotals totals;
  std::uint32_t redeliver_after_ms;
  std::uint32_t max_deliveries;
  shm::Directory<Member> members;
  std::uint32_t tied_members;
  /// 1 if the cursor's ID has been set above the top, so that entries may land below it.
  std::uint32_t ahead;
};

struct GroupCursor {
  Position position;
  Id last_id;

  friend bool operator==(const GroupCursor&, const GroupCursor&) = default;
};

struct GroupRecord {
  /// Random, so that a handle cannot mistake a later record here for its group. Zero once
  /// destroyed.
  std::uint64_t uid;
  GroupCursor cursor;
  Ref<PendingList> pending;
  Ref<GroupDetails> details;
  Ref<shm::Name> name;
  Ref<GroupRecord> next_destroyed;
};

struct Groups {
  shm::Directory<GroupRecord> directory;
  /// The members, of all groups, that have a holder.
  shm::RadixTree<Member, &Member::tie_key> tied;
  /// Groups whose rows and members have yet to be freed. Anyone may finish that.
  Ref<GroupRecord> destroyed;
};

static_assert(sizeof(Member) == 48 && sizeof(PendingList) == 48 && sizeof(GroupDetails) == 48 &&
              sizeof(GroupRecord) == 48);

inline constexpr auto groups_root = root<Groups>(Root::groups);

}  // namespace shmstream::engine
