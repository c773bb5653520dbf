#pragma once

#include <cstddef>
#include <cstdint>

#include "engine/group/open_page.h"

namespace shmstream::engine {

/// A group's pending list, within one transaction.
class PendingRows {
 public:
  PendingRows(Transaction& tx, Ref<PendingList> list) : tx_(tx), list_(list) {}

  static Ref<PendingList> create(Transaction& tx);
  /// Frees a list that has no rows.
  void destroy();

  /// The first rows at or above `id`, as far as their run goes: anyone's, or one owner's.
  [[nodiscard]] Run from(Id id, Ref<Member> owner = {}) const;
  /// The same, as far as their page goes.
  [[nodiscard]] Runs page_from(Id id, Ref<Member> owner = {}) const;
  [[nodiscard]] Run find(Id id) const { return from(id).through(id); }
  [[nodiscard]] Run last() const;
  /// The owned rows that have been idle longest, or the released ones that are due first.
  [[nodiscard]] Run earliest(RowKind kind) const;

  struct TimedPage {
    /// No run of this kind, here or in a later page, has a stamp below this.
    Stamp since = Stamp::none();
    shm::Key key = 0;
    Runs runs;
  };
  /// Of the pages in order of their earliest rows of a kind, the first whose key is above `key`.
  [[nodiscard]] TimedPage page_after(RowKind kind, shm::Key key) const;

  // Each of these changes rows that a call above has returned, or stores a single row.

  /// It needs no memory.
  void drop(const Run& rows);
  /// Makes `rows` the owner's, as delivered at `ms`.
  void deliver(const Run& rows, Ref<Member> owner, std::uint64_t ms, std::uint32_t deliveries);
  /// Makes `rows` ownerless, to be delivered again at `due_ms` or, with zero, in order of release.
  void release(Run rows, std::uint64_t due_ms, std::uint32_t deliveries);

  /// For many changes at the price of one: calls `change(OpenPage&)` where `id` belongs.
  template <class Change>
  void edit_page_at(Id id, Change&& change) {
    OpenPage page(tx_, list_, tx_.get(list_).page_at(tx_, id));
    change(page);
    page.save();
  }

  /// The same, on the page of the first row at or above `id`. False if there is no such row.
  template <class Change>
  bool edit_page_from(Id id, Change&& change) {
    const auto edit = [&](Ref<Page> ref) {
      if (!ref) return false;
      OpenPage page(tx_, list_, ref);
      if (!page.from(id)) return false;
      change(page);
      page.save();
      return true;
    };
    const PendingList list = tx_.get(list_);
    return edit(list.page_at(tx_, id)) || edit(list.by_id.after(tx_, to_key(id)));
  }

 private:
  /// Calls `visit(rows)` for what page_from() returns, until that returns false.
  template <class Visit>
  void scan_from(Id id, Ref<Member> owner, Visit&& visit) const;
  [[nodiscard]] Ref<Page> next_by_time(RowKind kind, shm::Key key) const;
  /// Callers take these rows away by ID until none is left, so that must find them.
  void require_by_id(const Run& rows, Ref<Page> page) const;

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
