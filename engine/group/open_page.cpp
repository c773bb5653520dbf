#include "engine/group/open_page.h"

#include <algorithm>
#include <cstring>

namespace shmstream::engine {
namespace {

/// Files the page in `tree` under `stamp`, which is `filed` so far.
template <class Tree>
void refile(Transaction& tx, Tree& tree, Ref<Page> page, Stamp& filed, Stamp stamp) {
  if (stamp == filed) return;
  // The tree may need a node for the new key, and the old one is still a lower bound.
  if (stamp != Stamp::none() && stamp > filed && !tx.can_spare(1)) return;
  if (filed != Stamp::none()) tree.erase(tx, page);
  filed = stamp;
  if (filed != Stamp::none()) tree.insert(tx, page);
}

}  // namespace

OpenPage::OpenPage(Transaction& tx, Ref<PendingList> list, Ref<Page> page)
    : tx_(tx), list_(list), ref_(page) {
  RunReader(tx, tx.get(page)).read_all(runs_);
}

OpenPage::OpenPage(Transaction& tx, Ref<PendingList> list, Id floor)
    : tx_(tx), list_(list), ref_(tx.create(Page{floor})), change_(Change::appended) {
  PendingList& pages = tx.edit(list);
  pages.by_id.insert(tx, ref_);
  if (!pages.last || tx.get(pages.last).floor < floor) pages.last = ref_;
}

void OpenPage::create_first(Transaction& tx, Ref<PendingList> list) {
  OpenPage(tx, list, Id::min()).save();
}

void OpenPage::restore(Transaction& tx, Ref<PendingList> list, const Runs& runs) {
  const PendingList before = tx.get(list);
  OpenPage page = before.size == 0 ? OpenPage(tx, list, before.last)
                                   : OpenPage(tx, list, runs.front().first_id());
  for (const Run& run : runs) page.insert(page.runs_.size(), run);
  page.change_ = Change::replaced;
  page.save();
}

std::size_t OpenPage::place_of(Id id) const {
  const auto below = [&](const Run& run) { return run.last_id() < id; };
  return std::partition_point(runs_.begin(), runs_.end(), below) - runs_.begin();
}

bool OpenPage::has_rows_of(Ref<Member> owner) const {
  return std::ranges::find(runs_, owner, &Run::owner) != runs_.end();
}

Run OpenPage::within(const Run& rows) const {
  const PendingList list = tx_.get(list_);
  if (list.last == ref_) return rows;
  return rows.before(tx_.get(list.by_id.after(tx_, tx_.get(ref_).id_key())).floor);
}

Run OpenPage::from(Id id) const {
  const std::size_t place = place_of(id);
  return place < runs_.size() ? runs_[place].from(id) : Run{};
}

void OpenPage::drop(const Run& rows) {
  const std::size_t place = place_of(rows.first_id());
  const bool found = place < runs_.size() && runs_[place].last == rows.last &&
                     (rows.mask & ~runs_[place].mask) == 0;
  tx_.require(found, "its pending list disagrees with itself");
  if (!found) return;
  shrink(place, runs_[place].without(rows));
  change_ = std::max(change_, Change::dropped);
}

std::uint32_t OpenPage::put(const Run& rows) {
  tx_.require(rows.well_formed(), "a run of pending rows is malformed");
  const std::size_t place = place_of(rows.first_id());
  if (place == runs_.size()) {
    const Run stored = within(rows);
    if (stored) insert(place, stored.tight());
    change_ = std::max(change_, Change::appended);
    return stored.size();
  }
  const Run old = runs_[place];
  const Run stored = rows.through(old.last_id()).tight();
  std::size_t above = place;
  if (const Run below = old.before(stored.first_id())) insert(above++, below.tight());
  insert(above++, stored);
  shrink(above, old.after(stored.last));
  change_ = Change::replaced;
  return stored.size();
}

std::uint32_t OpenPage::deliver(const Run& rows, Ref<Member> owner, std::uint64_t ms,
                                std::uint32_t deliveries) {
  std::uint64_t& order = tx_.edit(list_).order;
  const std::uint32_t stored = put({rows.last, rows.position, rows.mask, Stamp::at(ms, order + 1),
                                    owner, deliveries, rows.moving});
  if (stored == 0) return 0;
  // Rows that are read or claimed one by one join the end of those delivered a moment ago.
  const std::size_t place = place_of(rows.first_id());
  const auto latest = [&](std::size_t at) {
    return at < runs_.size() && runs_[at].stamp == Stamp::at(ms, order);
  };
  if (place != 0 && latest(place - 1) && !latest(place + 1) &&
      runs_[place - 1].absorb(runs_[place])) {
    runs_.erase(runs_.begin() + place);
  } else {
    ++order;
  }
  return stored;
}

void OpenPage::destroy() {
  index_times();
  write_body({});
  PendingList& list = tx_.edit(list_);
  list.by_id.erase(tx_, ref_);
  if (list.last == ref_) list.last = list.by_id.last(tx_);
  tx_.destroy(ref_);
}

void OpenPage::count(const Run& run, std::int64_t rows) {
  PendingList& list = tx_.edit(list_);
  list.size += rows;
  (run.owner ? tx_.edit(run.owner).pending : list.released_size) += rows;
}

void OpenPage::insert(std::size_t place, const Run& run) {
  if (run.owner && !has_rows_of(run.owner)) tx_.edit(run.owner).pages.insert(tx_, ref_);
  runs_.insert(runs_.begin() + place, run);
  count(run, run.size());
}

void OpenPage::shrink(std::size_t place, const Run& rest) {
  count(rest, std::int64_t{rest.size()} - runs_[place].size());
  runs_[place] = rest;
  if (rest) return;
  runs_.erase(runs_.begin() + place);
  if (rest.owner && !has_rows_of(rest.owner)) tx_.edit(rest.owner).pages.erase(tx_, ref_);
}

void OpenPage::move_to(OpenPage& other, std::size_t place) {
  while (place < runs_.size()) {
    const Run run = runs_[place];
    shrink(place, run.without(run));
    other.insert(other.runs_.size(), run);
  }
}

void OpenPage::save() {
  // A page that fills from its end keeps some room, so that releasing rows seldom splits it.
  constexpr std::size_t room_to_keep = 24;
  if (change_ == Change::none || tx_.doomed()) return;
  const Id floor = tx_.get(ref_).floor;
  if (floor != Id::min()) {
    if (runs_.empty()) return destroy();
    if (change_ == Change::dropped && merge_down(floor)) return;
  }
  const bool appended = change_ == Change::appended;
  PageBytes bytes;
  const Packed packed = pack(floor, {runs_.data(), runs_.size()},
                             Page::max_bytes - (appended ? room_to_keep : 0), bytes);
  if (packed.runs < runs_.size()) {
    split(appended ? packed.runs : std::min(packed.runs, runs_.size() / 2));
    return save();
  }
  write_body({bytes.data(), packed.bytes});
  index_times();
}

// Without this, the rows that are left when all around them are acked would take a page each.
bool OpenPage::merge_down(Id floor) {
  constexpr std::size_t few_runs = 4;
  // A node for each run's owner, and at worst a split.
  constexpr std::uint32_t most_records = 48;
  if (runs_.size() > few_runs) return false;
  const Ref<Page> below = tx_.get(list_).by_id.floor(tx_, to_key(floor.previous()));
  if (tx_.get(below).body.back() || !tx_.has_room() || !tx_.can_spare(most_records)) return false;
  OpenPage lower(tx_, list_, below);
  if (lower.runs_.size() + runs_.size() > Page::max_runs) return false;
  move_to(lower, 0);
  // This goes first: should the lower page split, its upper half may start where this one did.
  destroy();
  lower.change_ = Change::replaced;
  lower.save();
  return true;
}

void OpenPage::split(std::size_t place) {
  OpenPage upper(tx_, list_, runs_[place].first_id());
  move_to(upper, place);
  upper.change_ = change_;
  upper.save();
}

void OpenPage::write_body(std::span<const std::uint8_t> bytes) {
  for (Ref<Page::Piece>& ref : tx_.edit(ref_).body) {
    if (!bytes.empty()) {
      if (!ref) ref = tx_.create(Page::Piece{});
      const std::size_t size = std::min(bytes.size(), sizeof(Page::Piece));
      std::memcpy(tx_.edit(ref).data(), bytes.data(), size);
      bytes = bytes.subspan(size);
    } else if (ref) {
      tx_.destroy(std::exchange(ref, {}));
    }
  }
}

void OpenPage::index_times() {
  Stamp owned = Stamp::none();
  Stamp released = Stamp::none();
  for (const Run& run : runs_) {
    owned = std::min(owned, run.owner ? run.stamp : Stamp::none());
    released = std::min(released, run.owner ? Stamp::none() : run.stamp);
  }
  Page& page = tx_.edit(ref_);
  PendingList& list = tx_.edit(list_);
  refile(tx_, list.owned, ref_, page.owned_since, owned);
  refile(tx_, list.released, ref_, page.released_since, released);
}

}  // namespace shmstream::engine
