#include "engine/group/pending_rows.h"

#include "engine/log/tombstones.h"

namespace shmstream::engine {

Run PendingRows::value(Ref<Run> ref) const {
  if (!ref) return {};
  const Run run = tx_.get(ref);
  // Every walk over the rows relies on this to move forward.
  tx_.require(run.well_formed(), "a run of pending rows is malformed");
  return run;
}

Run PendingRows::from(const RunsById& tree, Id id) const {
  const Run run = value(tree.ceiling(tx_, to_key(id)));
  if (const Run rows = run.from(id); rows || !run) return rows;
  // The rows at the top of that run have been acked, or never came.
  return value(tree.after(tx_, run.id_key())).from(id);
}

void PendingRows::count(const Run& run, std::int64_t rows) {
  PendingList& list = tx_.edit(list_);
  list.size += rows;
  (run.owner ? tx_.edit(run.owner).pending : list.released_size) += rows;
}

void PendingRows::link(const Run& run) {
  const Ref<Run> ref = tx_.create(run);
  PendingList& list = tx_.edit(list_);
  list.by_id.insert(tx_, ref);
  (run.owner ? list.by_time : list.released).insert(tx_, ref);
  if (run.owner) tx_.edit(run.owner).rows.insert(tx_, ref);
  count(run, run.size());
}

void PendingRows::unlink(Ref<Run> ref) {
  const Run run = tx_.get(ref);
  PendingList& list = tx_.edit(list_);
  list.by_id.erase(tx_, ref);
  (run.owner ? list.by_time : list.released).erase(tx_, ref);
  if (run.owner) tx_.edit(run.owner).rows.erase(tx_, ref);
  count(run, -std::int64_t{run.size()});
  tx_.destroy(ref);
}

void PendingRows::drop(const Run& rows) {
  const Ref<Run> ref = tx_.get(list_).by_id.find(tx_, rows.id_key());
  const Run run = tx_.get(ref);
  tx_.require(rows && (rows.mask & ~run.mask) == 0, "its pending list disagrees with itself");
  if (run.mask == rows.mask) return unlink(ref);
  tx_.edit(ref).mask &= ~rows.mask;
  count(run, -std::int64_t{rows.size()});
}

bool PendingRows::clear(Id first, Id last) {
  for (bool started = false;; started = true) {
    const Ref<Run> ref = tx_.get(list_).by_id.ceiling(tx_, to_key(first));
    const Run run = value(ref);
    if (!ref || run.first_id() > last) return true;
    if ((started && !tx_.has_room()) || tx_.doomed()) return false;
    const Run above = run.after(last);
    if (above) {
      tx_.edit(ref).mask = above.mask;
      count(run, std::int64_t{above.size()} - run.size());
    } else {
      unlink(ref);
    }
    if (const Run below = run.before(first)) link(below.tight());
    if (run.last >= last) return true;
  }
}

bool PendingRows::put(Run rows) {
  rows = rows.tight();
  if (!clear(rows.first_id(), rows.last)) return false;
  link(rows);
  return true;
}

void PendingRows::absorb_previous(Run& rows) {
  const PendingList list = tx_.get(list_);
  if (list.latest.ms() != rows.stamp.ms() || rows.first_id().seq == 0) return;
  const Ref<Run> ref = list.by_id.floor(tx_, to_key(rows.first_id().previous()));
  const Run previous = value(ref);
  if (previous.stamp != list.latest || !previous.in_step(rows) ||
      rows.last.seq - previous.first_id().seq >= Run::max_rows) {
    return;
  }
  rows.mask |= previous.mask << (rows.last.seq - previous.last.seq);
  unlink(ref);
  // More will probably follow. With room for them at its top, the run keeps its keys as they join.
  const Run roomy = rows.loose();
  const Run next = value(tx_.get(list_).by_id.after(tx_, rows.id_key()));
  if (!next || next.first_id() > roomy.last) rows = roomy;
}

bool PendingRows::join_latest(const Run& rows) {
  const PendingList list = tx_.get(list_);
  if (list.latest.ms() != rows.stamp.ms()) return false;
  const Ref<Run> ref = list.by_id.ceiling(tx_, rows.id_key());
  const Run run = value(ref);
  if (!run || run.stamp != list.latest || run.last_id() >= rows.first_id() || !rows.in_step(run))
    return false;
  tx_.edit(ref).mask |= rows.mask << (run.last.seq - rows.last.seq);
  count(run, rows.size());
  return true;
}

bool PendingRows::deliver(Run rows, Ref<Member> owner, std::uint64_t ms, std::uint32_t deliveries) {
  rows = rows.tight();
  PendingList& list = tx_.edit(list_);
  rows.owner = owner;
  rows.deliveries = deliveries;
  rows.stamp = Stamp::at(ms, list.order + 1);
  // Rows that are read or claimed one by one would otherwise take a record each.
  const bool few = rows.size() < Run::max_rows / 4;
  if (few && join_latest(rows)) return true;
  if (!clear(rows.first_id(), rows.last)) return false;
  ++list.order;
  if (few) absorb_previous(rows);
  list.latest = rows.stamp;
  link(rows);
  return true;
}

bool PendingRows::release(Run rows, std::uint64_t due_ms, std::uint32_t deliveries) {
  const std::uint64_t order = ++tx_.edit(list_).order;
  rows.owner = {};
  rows.deliveries = deliveries;
  // A bare count is due whatever the clock says.
  rows.stamp = due_ms == 0 ? Stamp{order} : Stamp::at(due_ms, order);
  return put(rows);
}

LiveRows live_prefix(Transaction& tx, const Run& rows) {
  if (!rows.has_entries()) return {rows, false};
  const Stretch stretch = stretch_at(tx, rows.first_position());
  return {rows.before(stretch.end), stretch.live};
}

}  // namespace shmstream::engine
