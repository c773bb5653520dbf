#include "engine/log/dedup.h"

#include <algorithm>

#include "engine/log/cursor.h"
#include "shm/at_exit.h"

namespace shmstream::engine {
namespace {

/// In its producer's queue, oldest first.
struct KeyRecord {
  shm::Digest digest;
  Id id;
  std::uint64_t time_ms;
  Ref<KeyRecord> next;

  [[nodiscard]] shm::Key key() const { return digest.key(); }
};

struct KeyQueue {
  std::uint64_t producer;
  Ref<KeyRecord> oldest;
  Ref<KeyRecord> newest;
  std::uint32_t size;

  [[nodiscard]] shm::Key key() const { return producer; }
};

struct DedupTable {
  Position scanned_to;
  std::uint64_t added;
  std::uint64_t duplicates;
  shm::RadixTree<KeyRecord, &KeyRecord::key> keys;
  shm::RadixTree<KeyQueue, &KeyQueue::key> queues;
  std::uint32_t key_count;
  std::uint32_t queue_count;
  std::uint32_t active;
};

constexpr auto dedup_root = root<DedupTable>(Root::dedup);

bool expired(Transaction& tx, const KeyRecord& record, std::uint64_t now_ms) {
  return now_ms >= record.time_ms + std::uint64_t{tx.get(limits_root).dedup_seconds} * 1000;
}

void drop_oldest_key(Transaction& tx, Ref<KeyQueue> ref) {
  DedupTable& table = tx.edit(dedup_root);
  KeyQueue& queue = tx.edit(ref);
  const Ref<KeyRecord> oldest = queue.oldest;
  queue.oldest = tx.get(oldest).next;
  table.keys.erase(tx, oldest);
  tx.destroy(oldest);
  --table.key_count;
  if (--queue.size != 0) return;
  table.queues.erase(tx, ref);
  tx.destroy(ref);
  --table.queue_count;
}

void forget_expired_keys_of(Session& session, const Keyprint& print) {
  session.stepwise(0, [&](Transaction& tx, int) {
    const Ref<KeyQueue> ref = tx.get(dedup_root).queues.find(tx, print.producer);
    const bool due = ref && expired(tx, tx.get(tx.get(ref).oldest), print.time_ms);
    if (due) drop_oldest_key(tx, ref);
    return due;
  });
}

void activate(Session& session) {
  if (session.read(dedup_root).active != 0) return;
  const Position tail = session.tail().position;
  session.transact([&](Transaction& tx) {
    DedupTable& table = tx.edit(dedup_root);
    if (std::exchange(table.active, 1) == 0)
      table.scanned_to = std::max(tail, tx.get(log_root).resident_first);
  });
}

}  // namespace

Keyprint print_key(DedupKey key, Payload fields, std::uint64_t now_ms) {
  Keyprint print{{}, shm::Digest::of(key.producer).low, now_ms};
  const auto add = [&](const Field& field) {
    // A sum does not depend on the order and, unlike an exclusive or, counts a repeated pair.
    const shm::Digest pair =
        shm::Digest::of(field.value, shm::Digest::of(field.name, ~print.producer).low);
    print.key = {print.key.high + pair.high, print.key.low + pair.low};
  };
  if (key.key) {
    print.key = shm::Digest::of(*key.key, print.producer);
  } else if (fields.plain()) {
    add({data_field, fields.bytes()});
  } else {
    std::ranges::for_each(fields.fields(), add);
  }
  return print;
}

Position dedup_scanned_to(Transaction& tx) {
  const DedupTable table = tx.get(dedup_root);
  return table.active != 0 ? table.scanned_to : Position::end_of_time;
}

void remember_key(Transaction& tx, const KnownKey& known) {
  DedupTable& table = tx.edit(dedup_root);
  ++table.added;
  if (const Ref<KeyRecord> stale = table.keys.find(tx, known.print.key.key())) {
    tx.edit(stale).id = known.id;
    tx.edit(stale).time_ms = known.print.time_ms;
    return;
  }
  Ref<KeyQueue> ref = table.queues.find(tx, known.print.producer);
  if (!ref) {
    ref = tx.create(KeyQueue{known.print.producer, {}, {}, 0});
    table.queues.insert(tx, ref);
    ++table.queue_count;
  }
  const Ref<KeyRecord> record =
      tx.create(KeyRecord{known.print.key, known.id, known.print.time_ms, {}});
  table.keys.insert(tx, record);
  ++table.key_count;
  KeyQueue& queue = tx.edit(ref);
  (queue.size++ == 0 ? queue.oldest : tx.edit(queue.newest).next) = record;
  queue.newest = record;
  if (queue.size > tx.get(limits_root).dedup_keys) drop_oldest_key(tx, ref);
}

void absorb_keys(Session& session) {
  constexpr std::size_t entries_per_step = 1024;
  const Position tail = session.tail().position;
  Cursor cursor(session, Cursor::Mode::raw);
  for (Position from{}; (from = session.transact(dedup_scanned_to)) < tail;) {
    Loan& loan = session.scratch_loan();
    const shm::AtExit clear([&] { loan.clear(); });
    loan.lend_from(session);
    cursor.seek(from);
    cursor.read(loan, entries_per_step, tail);
    session.transact([&](Transaction& tx) {
      tx.need(shm::Need::vital);
      Position& scanned_to = tx.edit(dedup_root).scanned_to;
      if (scanned_to != from) return;
      tx.require(!loan.empty(), "entries left it before their keys were read");
      for (const Entry& entry : loan.entries()) {
        if (Access::header(entry).is(RecordHeader::keyed)) {
          if (!tx.has_room() || tx.doomed()) return;
          remember_key(tx, {load_bytes<Keyprint>(Access::body(entry).data()), entry.id()});
        }
        scanned_to = scanned_to + 1;
      }
    });
  }
}

KeyLookup look_up_key(Session& session, const Keyprint& print) {
  constexpr std::uint32_t records_per_key = 4;
  activate(session);
  absorb_keys(session);
  for (bool swept = false;; swept = true) {
    bool stale = false;
    const auto lookup = session.transact([&](Transaction& tx) -> std::optional<KeyLookup> {
      const DedupTable table = tx.get(dedup_root);
      const Ref<KeyRecord> record = table.keys.find(tx, print.key.key());
      if (record && !expired(tx, tx.get(record), print.time_ms)) {
        return KeyLookup{tx.get(record).id, table.scanned_to};
      }
      stale = static_cast<bool>(record);
      tx.need(shm::Need::growth);
      if (!tx.can_allocate(records_per_key)) return std::nullopt;
      return KeyLookup{std::nullopt, table.scanned_to};
    });
    // A key that is used again must leave its old place in the queue, where it is next to go.
    if (stale) forget_expired_keys_of(session, print);
    if (lookup) return *lookup;
    if (swept) session.region().exhausted(false);
    forget_keys(session, false);
  }
}

void count_duplicate(Session& session) {
  session.transact([](Transaction& tx) { ++tx.edit(dedup_root).duplicates; });
}

void forget_keys(Session& session, bool all) {
  const std::uint64_t now = session.now_ms();
  session.stepwise(shm::Key{0}, [&](Transaction& tx, shm::Key& producer) {
    const Ref<KeyQueue> ref = tx.get(dedup_root).queues.ceiling(tx, producer);
    if (!ref) return false;
    const KeyQueue queue = tx.get(ref);
    producer = queue.key();
    if (all || expired(tx, tx.get(queue.oldest), now)) {
      drop_oldest_key(tx, ref);
    } else {
      ++producer;
    }
    return true;
  });
}

DedupInfo dedup_info(Session& session) {
  if (session.read(dedup_root).active != 0) {
    absorb_keys(session);
    forget_keys(session, false);
  }
  const DedupTable table = session.read(dedup_root);
  return {table.queue_count, table.key_count, table.added, table.duplicates};
}

DedupTotals save_keys(Session& session, std::vector<KnownKey>& keys) {
  absorb_keys(session);
  forget_keys(session, false);
  // Read first: a key that is absorbed meanwhile is then absorbed again after recovery, not lost.
  const DedupTable table = session.read(dedup_root);
  struct Place {
    shm::Key producer = 0;
    std::size_t saved = 0;
  };
  const auto save_queue = [&](Transaction& tx, Place& place) {
    const Ref<KeyQueue> ref = tx.get(dedup_root).queues.ceiling(tx, place.producer);
    if (!ref) return false;
    const KeyQueue queue = tx.get(ref);
    keys.resize(place.saved);
    for (Ref<KeyRecord> next = queue.oldest; next;) {
      const KeyRecord record = tx.get(next);
      keys.push_back({{record.digest, queue.producer, record.time_ms}, record.id});
      next = record.next;
    }
    place = {queue.key() + 1, keys.size()};
    return true;
  };
  keys.resize(session.stepwise(Place{}, save_queue).saved);
  return {table.active != 0 ? table.scanned_to : Position::end_of_time, table.added,
          table.duplicates};
}

void restore_keys(Session& session, const DedupTotals& totals, std::span<const KnownKey> keys) {
  for (const KnownKey& known : keys)
    session.transact([&](Transaction& tx) { remember_key(tx, known); });
  session.transact([&](Transaction& tx) {
    DedupTable& table = tx.edit(dedup_root);
    table.active = totals.scanned_to != Position::end_of_time ? 1 : 0;
    table.scanned_to = totals.scanned_to;
    table.added = totals.added;
    table.duplicates = totals.duplicates;
  });
}

std::uint64_t audit_keys(Transaction& tx) {
  const DedupTable table = tx.get(dedup_root);
  const shm::radix::Census keys = table.keys.census(tx);
  const shm::radix::Census queues = table.queues.census(tx);
  tx.require(keys.leaves == table.key_count && queues.leaves == table.queue_count,
             "the dedup table has lost count of its keys");
  return keys.leaves + keys.nodes + queues.leaves + queues.nodes;
}

}  // namespace shmstream::engine
