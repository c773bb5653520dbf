#pragma once

// The table behind idempotent appends. It is derived from the log: a keyed record is the only proof
// that an append landed, and the table knows all of them below a position. An append checks the
// table and then every later slot up to the one that it swaps. No segment leaves memory unscanned.

#include <shmstream/info.h>
#include <shmstream/producer.h>

#include <cstdint>
#include <optional>

#include "engine/log/record.h"
#include "engine/log/session.h"

namespace shmstream::engine {

struct KnownKey {
  Keyprint print;
  Id id;
};

struct KeyLookup {
  std::optional<Id> id;
  /// The table knew every keyed record below this.
  Position scanned_to{};
};

/// The table's own numbers, as they are saved.
struct DedupTotals {
  /// end_of_time until the first idempotent append: there is nothing to scan for.
  Position scanned_to;
  std::uint64_t added;
  std::uint64_t duplicates;
};

/// `fields` stands in for a key that was left out.
Keyprint print_key(DedupKey key, Payload fields, std::uint64_t now_ms);

Position dedup_scanned_to(Transaction& tx);
/// Brings the table up to the tail.
void absorb_keys(Session& session);
/// Throws Errc::limit if the key is new and there is no room to remember it.
KeyLookup look_up_key(Session& session, const Keyprint& print);
void count_duplicate(Session& session);
/// Adds a key that the table does not have, evicting its producer's oldest if need be.
void remember_key(Transaction& tx, const KnownKey& known);

/// Drops the keys that are older than the window, or all of them.
void forget_keys(Session& session, bool all);

DedupInfo dedup_info(Session& session);
/// Lists the keys, each producer's oldest first.
DedupTotals save_keys(Session& session, std::vector<KnownKey>& keys);
void restore_keys(Session& session, const DedupTotals& totals, std::span<const KnownKey> keys);
/// Checks the table, and returns how many records it takes up.
std::uint64_t audit_keys(Transaction& tx);

}  // namespace shmstream::engine
