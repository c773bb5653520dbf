#pragma once

#include <cstdint>

#include "engine/group/records.h"

namespace shmstream::engine {

/// A group's pending list, within one transaction. A Run here is a value: some rows and their
/// state.
class PendingRows {
 public:
  PendingRows(Transaction& tx, Ref<PendingList> list) : tx_(tx), list_(list) {}

  /// The first rows at or above `id`, as far as their run goes.
  [[nodiscard]] Run from(Id id) const { return from(tx_.get(list_).by_id, id); }
  /// The same, among those of one owner.
  [[nodiscard]] Run owned_from(Ref<Member> owner, Id id) const {
    return from(tx_.get(owner).rows, id);
  }
  [[nodiscard]] Run find(Id id) const { return from(id).through(id); }
  [[nodiscard]] Run last() const { return value(tx_.get(list_).by_id.last(tx_)); }
  [[nodiscard]] Run longest_idle() const { return value(tx_.get(list_).by_time.first(tx_)); }
  [[nodiscard]] Run first_released() const { return value(tx_.get(list_).released.first(tx_)); }

  /// Drops rows that one of the calls above has returned. It needs no memory.
  void drop(const Run& rows);

  // These replace whatever rows there are from the first of `rows` to the last. They return false,
  // having dropped some of those, if that was more than the transaction has room for. That cannot
  // happen to rows that one of the calls above has returned.

  /// Makes `rows` the owner's, as delivered at `ms`.
  bool deliver(Run rows, Ref<Member> owner, std::uint64_t ms, std::uint32_t deliveries);
  /// Makes `rows` ownerless, to be delivered again at `due_ms` or, with zero, in order of release.
  bool release(Run rows, std::uint64_t due_ms, std::uint32_t deliveries);
  /// Stores `rows` just as they are.
  bool put(Run rows);

 private:
  [[nodiscard]] Run value(Ref<Run> ref) const;
  [[nodiscard]] Run from(const RunsById& tree, Id id) const;
  bool clear(Id first, Id last);
  /// Takes in the run just before `rows`, if that was delivered the same way a moment ago.
  void absorb_previous(Run& rows);
  /// Adds `rows` to such a run in place, if it has room for them at its top.
  bool join_latest(const Run& rows);
  void link(const Run& run);
  void unlink(Ref<Run> ref);
  void count(const Run& run, std::int64_t rows);

  Transaction& tx_;
  Ref<PendingList> list_;
};

/// The first of some rows whose entries are all there, or all gone.
struct LiveRows {
  Run rows;
  bool live;
};

LiveRows live_prefix(Transaction& tx, const Run& rows);

}  // namespace shmstream::engine
