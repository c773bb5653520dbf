#pragma once

#include <optional>

#include "tests/durability/ledger.h"

namespace shmstream::test {

/// Uses the stream of a recorded machine, and keeps the ledger.
class Witness {
 public:
  Witness(Recorder& machine, Options options, Ledger ledger = {})
      : machine_(machine), options_(std::move(options)), ledger_(std::move(ledger)) {}

  void open();
  void close() { stream_.reset(); }
  void remove();

  void append(std::size_t count, std::size_t size);
  void append_once();
  void create_group();
  /// Takes `count` entries for the group, and acks all but the first `unacked`.
  void consume(std::size_t count, std::size_t unacked = 0);
  /// Deletes the entry that has `newer` after it.
  void erase(std::size_t newer);
  void trim(std::size_t keep);
  /// For a standing limit: all but the newest `keep` entries may go from now on.
  void let_go(std::size_t keep);

  void await_mark();
  void sync();

  [[nodiscard]] const Stream& stream() const { return stream_.value(); }
  [[nodiscard]] Ledger& ledger() { return ledger_; }

 private:
  void begin(Change& change) const { change.begun = std::min(change.begun, machine_.now()); }
  void promise(Change& change) const {
    change.promised = std::min(change.promised, machine_.now());
  }
  void append_line(std::size_t size, bool keyed);
  [[nodiscard]] Id id_before(std::size_t newer) const;

  Recorder& machine_;
  Options options_;
  Ledger ledger_;
  std::optional<Stream> stream_;
  /// The changes that the next sync() covers.
  std::vector<Change*> unsynced_;
};

}  // namespace shmstream::test
