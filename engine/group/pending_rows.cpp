#include "engine/group/pending_rows.h"

#include "engine/log/tombstones.h"

namespace shmstream::engine {

Ref<PendingList> PendingRows::create(Transaction& tx) {
  const Ref<PendingList> list = tx.create(PendingList{});
  OpenPage::create_first(tx, list);
  return list;
}

void PendingRows::destroy() {
  OpenPage(tx_, list_, tx_.get(list_).by_id.first(tx_)).destroy();
  tx_.destroy(list_);
}

void PendingRows::require_by_id(const Run& rows, Ref<Page> page) const {
  tx_.require(tx_.get(list_).page_at(tx_, rows.last_id()) == page,
              "its pending list disagrees with itself");
}

template <class Visit>
void PendingRows::scan_from(Id id, Ref<Member> owner, Visit&& visit) const {
  const auto scan = [&](Ref<Page> page) {
    bool found = false;
    if (!page) return found;
    RunReader reader(tx_, tx_.get(page));
    for (Run run; reader.next(run);) {
      if (run.last_id() < id || (owner && run.owner != owner)) continue;
      if (!std::exchange(found, true) && owner) require_by_id(run, page);
      if (!visit(run.from(id))) break;
    }
    return found;
  };
  const PagesById pages = owner ? tx_.get(owner).pages : tx_.get(list_).by_id;
  if (!scan(pages.floor(tx_, to_key(id)))) scan(pages.after(tx_, to_key(id)));
}

Run PendingRows::from(Id id, Ref<Member> owner) const {
  Run first;
  scan_from(id, owner, [&](const Run& rows) {
    first = rows;
    return false;
  });
  return first;
}

Runs PendingRows::page_from(Id id, Ref<Member> owner) const {
  Runs runs;
  scan_from(id, owner, [&](const Run& rows) {
    runs.push_back(rows);
    return true;
  });
  return runs;
}

Run PendingRows::last() const {
  const Runs runs = page_from(tx_.get(tx_.get(list_).last).floor);
  return runs.empty() ? Run{} : runs.back();
}

Ref<Page> PendingRows::next_by_time(RowKind kind, shm::Key key) const {
  const PendingList list = tx_.get(list_);
  return kind == RowKind::owned ? list.owned.after(tx_, key) : list.released.after(tx_, key);
}

Run PendingRows::earliest(RowKind kind) const {
  Run best;
  Ref<Page> best_page;
  for (Ref<Page> ref = next_by_time(kind, 0); ref;) {
    const Page page = tx_.get(ref);
    if (best && page.since(kind) > best.stamp) break;
    RunReader reader(tx_, page);
    for (Run run; reader.next(run);) {
      if (run.kind() != kind || (best && run.time_key() >= best.time_key())) continue;
      best = run;
      best_page = ref;
    }
    ref = next_by_time(kind, page.time_key(kind));
  }
  if (best) require_by_id(best, best_page);
  return best;
}

PendingRows::TimedPage PendingRows::page_after(RowKind kind, shm::Key key) const {
  TimedPage found;
  const Ref<Page> ref = next_by_time(kind, key);
  if (!ref) return found;
  const Page page = tx_.get(ref);
  found.since = page.since(kind);
  found.key = page.time_key(kind);
  RunReader reader(tx_, page);
  for (Run run; reader.next(run);) {
    if (run.kind() == kind) found.runs.push_back(run);
  }
  return found;
}

void PendingRows::drop(const Run& rows) {
  edit_page_at(rows.first_id(), [&](OpenPage& page) { page.drop(rows); });
}

void PendingRows::deliver(const Run& rows, Ref<Member> owner, std::uint64_t ms,
                          std::uint32_t deliveries) {
  edit_page_at(rows.first_id(), [&](OpenPage& page) { page.deliver(rows, owner, ms, deliveries); });
}

void PendingRows::release(Run rows, std::uint64_t due_ms, std::uint32_t deliveries) {
  const std::uint64_t order = ++tx_.edit(list_).order;
  rows.owner = {};
  rows.deliveries = deliveries;
  // A bare count is due whatever the clock says.
  rows.stamp = due_ms == 0 ? Stamp{order} : Stamp::at(due_ms, order);
  edit_page_at(rows.first_id(), [&](OpenPage& page) { page.put(rows); });
}

LiveRows live_prefix(Transaction& tx, const Run& rows) {
  if (!rows.has_entries()) return {rows, false};
  const Stretch stretch = stretch_at(tx, rows.first_position());
  return {rows.before(stretch.end), stretch.live};
}

}  // namespace shmstream::engine
