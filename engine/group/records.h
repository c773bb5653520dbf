#pragma once

// What the heap holds about groups.

#include <array>
#include <cstddef>
#include <cstdint>

#include "engine/group/run.h"
#include "shm/directory.h"

namespace shmstream::engine {

struct GroupRecord;

/// The pending rows whose IDs lie from `floor` up to the next page's. Trees hold pages and not
/// rows, so a row that shares nothing with its neighbours is cheap too.
///
///   list.by_id ------+
///   list.owned ------+                 +--> piece --+
///   list.released ---+--> page.body ---+--> piece --+--> its runs, as run_packing.h has them
///   member.pages ----+
///
/// A page is in `by_id`, and in each other tree for which it has a row. The first page starts at
/// 0-0 and lasts as long as its list. Any other goes with its last row.
struct Page {
  using Piece = std::array<std::uint8_t, shm::record_bytes>;
  static constexpr std::size_t max_pieces = 4;
  static constexpr std::size_t max_bytes = max_pieces * sizeof(Piece);
  /// This bounds the trees that a page is in, and so the records that one change to it edits.
  static constexpr std::size_t max_runs = 24;

  Id floor;
  /// The earliest stamp of each kind, or an earlier one if memory was short when that row went.
  Stamp owned_since = Stamp::none();
  Stamp released_since = Stamp::none();
  std::array<Ref<Piece>, max_pieces> body{};

  [[nodiscard]] Stamp since(RowKind kind) const {
    return kind == RowKind::owned ? owned_since : released_since;
  }
  [[nodiscard]] shm::Key id_key() const { return to_key(floor); }
  /// The first piece stays for the page's life, and tells it from others with the same stamp.
  [[nodiscard]] shm::Key time_key(RowKind kind) const {
    return shm::make_key(since(kind).bits, body.front().index);
  }
  [[nodiscard]] shm::Key owned_key() const { return time_key(RowKind::owned); }
  [[nodiscard]] shm::Key released_key() const { return time_key(RowKind::released); }
};

using PagesById = shm::RadixTree<Page, &Page::id_key>;

struct Member {
  /// The process of its Consumer, or nobody.
  shm::Presence holder;
  std::uint64_t seen_ms;
  /// Zero until an entry first became pending for it.
  std::uint64_t active_ms;
  std::uint64_t pending;
  PagesById pages;
  Ref<shm::Name> name;
  Ref<GroupRecord> group;
  Ref<Member> self;

  [[nodiscard]] shm::Key tie_key() const {
    return shm::make_key(static_cast<std::uint64_t>(holder), self.index);
  }
};

struct PendingList {
  std::uint64_t size;
  std::uint64_t released_size;
  /// Counts stamps.
  std::uint64_t order;
  PagesById by_id;
  shm::RadixTree<Page, &Page::owned_key> owned;
  shm::RadixTree<Page, &Page::released_key> released;
  /// The last of `by_id`, where new deliveries go.
  Ref<Page> last;

  /// The page where a row with this ID belongs.
  [[nodiscard]] Ref<Page> page_at(Transaction& tx, Id id) const {
    return tx.get(last).floor <= id ? last : by_id.floor(tx, to_key(id));
  }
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
  /// 1 if the cursor's ID has been set above the top, until it is past all that land below that.
  std::uint32_t ahead;
};

struct GroupCursor {
  Position position;
  Id last_id;

  friend bool operator==(const GroupCursor&, const GroupCursor&) = default;
};

struct GroupRecord {
  /// Random, so that no handle mistakes a later record here for its group. Zero once destroyed.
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
  /// 1 if any group may be `ahead`.
  std::uint32_t any_ahead;
};

static_assert(sizeof(Page) == 48 && sizeof(Member) == 48 && sizeof(PendingList) == 40 &&
              sizeof(GroupDetails) == 48 && sizeof(GroupRecord) == 48);

inline constexpr auto groups_root = root<Groups>(Root::groups);

}  // namespace shmstream::engine
