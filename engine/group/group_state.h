#pragma once

#include <cstdint>
#include <memory>
#include <string>
#include <string_view>

#include "engine/group/pending_rows.h"
#include "engine/group/records.h"
#include "engine/log/session.h"

namespace shmstream::engine {

/// Names one group for as long as it exists.
struct GroupKey {
  Ref<GroupRecord> ref;
  std::uint64_t uid = 0;
  std::string name;
};

/// Who reads or claims: a consumer's name, and its process if it is a Consumer.
struct Caller {
  /// Throws Errc::limit for a name that is too long.
  Caller(const Region& region, std::string_view consumer,
         shm::Presence process = shm::Presence::nobody);

  std::string_view name;
  shm::Digest digest;
  shm::Presence holder;
};

void check_name(const Region& region, std::string_view kind, std::string_view name);

/// One group, within one transaction.
class GroupState {
 public:
  /// Throws Errc::no_group if it has been destroyed.
  GroupState(Transaction& tx, const Region& region, const GroupKey& key);
  GroupState(Transaction& tx, const Region& region, Ref<GroupRecord> ref)
      : tx_(tx), region_(region), ref_(ref), record_(tx.get(ref)) {}

  /// As it was when this object was made.
  [[nodiscard]] const GroupRecord& record() const { return record_; }
  [[nodiscard]] GroupCursor& edit_cursor() const { return tx_.edit(ref_).cursor; }
  [[nodiscard]] GroupDetails details() const { return tx_.get(record_.details); }
  [[nodiscard]] GroupDetails& edit_details() const { return tx_.edit(record_.details); }
  [[nodiscard]] PendingList pending() const { return tx_.get(record_.pending); }
  [[nodiscard]] PendingRows rows() const { return {tx_, record_.pending}; }

  /// The group is done with every entry below this.
  [[nodiscard]] Position done_to() const;

  /// Moves a cursor whose ID was set above the top past the segments that hold nothing for it,
  /// unless the transaction is full.
  void pass_hidden_segments() const;

  [[nodiscard]] Ref<Member> find_member(const Caller& caller) const {
    return details().members.find(tx_, caller.digest);
  }
  /// Finds or adds the caller's member, and notes that it was seen at `now_ms`.
  Ref<Member> enlist(const Caller& caller, std::uint64_t now_ms) const;
  void tie(Ref<Member> member, shm::Presence holder) const;

  enum class Rows : std::uint8_t { release, drop };
  /// One step of removing a member: takes a run of its rows or, with none left, the member itself.
  /// Returns how many rows it took.
  std::uint32_t dismiss_step(Ref<Member> member, Rows fate) const;

 private:
  Transaction& tx_;
  const Region& region_;
  Ref<GroupRecord> ref_;
  GroupRecord record_;
};

/// Calls `visit(GroupState)` for each group until it returns false.
template <class Visit>
void each_group(Transaction& tx, const Region& region, Visit&& visit) {
  tx.get(groups_root).directory.scan(tx, [&](Ref<GroupRecord> ref) {
    return visit(GroupState(tx, region, ref));
  });
}

inline void count_event(Transaction& tx) { ++tx.edit(events_root).count; }

}  // namespace shmstream::engine
