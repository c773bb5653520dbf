#pragma once

// Everything about a stream but its entries, as the state file has it.

#include <cstddef>
#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "engine/group/records.h"
#include "engine/log/dedup.h"
#include "engine/store/files.h"
#include "engine/store/saved_rows.h"

namespace shmstream::engine {

struct SavedMember {
  struct Facts {
    std::uint64_t seen_ms;
    std::uint64_t active_ms;
    /// 1 if it was a Consumer.
    std::uint64_t tied;
  };

  std::string name;
  Facts facts;
};

struct SavedGroup {
  struct Facts {
    GroupCursor cursor;
    GroupTotals totals;
    std::uint64_t order;
    std::uint32_t redeliver_after_ms;
    std::uint32_t max_deliveries;
    std::uint64_t ahead;
  };

  std::string name;
  Facts facts;
  std::vector<SavedMember> members;
  SavedRows rows;
};

struct Snapshot {
  struct Facts {
    std::uint64_t identity;
    Settings settings;
    StoredLimits limits;
    History history;
    Position head;
    Position trimmed_to;
    /// The entries below this were durable before the snapshot was written.
    Position mark;
    Id mark_id;
    Id top;
    std::uint64_t id_floor;
    /// Entries above the mark can be in this file and later ones only.
    FileKey open_from;
    DedupTotals dedup;
  };

  Facts facts{};
  std::vector<FileSpan> files;
  std::vector<Tombstone> tombstones;
  std::vector<KnownKey> keys;
  std::vector<SavedGroup> groups;
};

static_assert(sizeof(Snapshot::Facts) == 200 && sizeof(SavedGroup::Facts) == 72 &&
              sizeof(SavedMember::Facts) == 24 && sizeof(Tombstone) == 16 &&
              sizeof(KnownKey) == 48);

/// Reads all but the mark and the files from a live stream. It is no single moment's state: the
/// order of reading makes sure that what recovery makes of it may deliver again, but never skips.
Snapshot capture(Session& session);

/// Fills a new region's heap. Throws Errc::limit if that leaves no room for a consumer to start.
void restore(Session& session, const Snapshot& snapshot);

}  // namespace shmstream::engine
