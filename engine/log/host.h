#pragma once

// What the log needs from the layers above it.

#include <cstddef>
#include <cstdint>
#include <memory>
#include <string>

#include "engine/region/position.h"
#include "engine/region/region.h"
#include "shm/transaction.h"

namespace shmstream::engine {

class Loan;
class Session;

/// The entries that have left memory. For one thread.
class Archive {
 public:
  virtual ~Archive() = default;

  /// Copies up to `max` entries from `from` on into `loan`: at least one, unless they were trimmed.
  virtual void read(Session& session, Position from, std::size_t max, Loan& loan) = 0;
  virtual Found find(Session& session, Id id) = 0;
};

/// An open stream, as one process has it.
class Host {
 public:
  virtual ~Host() = default;

  [[nodiscard]] virtual const Region& region() const = 0;
  virtual shm::Presence presence() = 0;

  /// Every group is done with the entries below this. Zero if there is no group. Once it is
  /// known to lie below `wanted`, any position that does may be returned.
  virtual Position consumed_to(shm::Transaction& tx, Position wanted) const = 0;
  /// Names the group that consumed_to() is waiting for, and the remedy.
  virtual std::string blame_group(Session& session) const = 0;
  /// Before entries are dropped: moves the groups past those that their cursors hide.
  virtual void pass_hidden_entries(Session& session) const = 0;

  // These are called for a durable stream only.

  virtual std::unique_ptr<Archive> open_archive() = 0;
  /// This process changes the stream, so it stands for the checkpointer and flushes as it closes.
  virtual void note_change() = 0;
  /// Asks for the entries below `position` to be made durable now. `again` doubts the holder.
  virtual void hurry(Position position, bool again) = 0;
  /// Whether any process stands for the checkpointer's role, as far as this one can tell.
  [[nodiscard]] virtual bool being_written() const = 0;
  /// Makes sure that recovery starts above the millisecond `ms`.
  virtual void cover(std::uint64_t ms) = 0;
};

}  // namespace shmstream::engine
