#pragma once

// Moving the head. No group holds it back here.

#include <shmstream/stream.h>

#include <cstdint>
#include <functional>

#include "engine/log/session.h"

namespace shmstream::engine {

struct Advance {
  std::uint64_t removed = 0;
  /// False if the transaction ran out of room first.
  bool arrived = false;
};

/// Moves the head towards `target`, which is not above the tail, over no more than `most` entries.
Advance advance_head(Transaction& tx, Position target, std::uint64_t most = unlimited);

/// What a Trim asks for, in positions.
class TrimGoal {
 public:
  TrimGoal(Session& session, const Trim& trim);

  /// How many more entries may go, once `removed` have.
  [[nodiscard]] std::uint64_t quota(Transaction& tx, std::uint64_t removed) const;
  /// The end of what may go.
  [[nodiscard]] Position end() const { return end_; }

 private:
  Position tail_;
  Position end_;
  std::uint64_t keep_;
  std::uint64_t limit_;
};

/// Trims from the head, and returns how many entries went. `trim` names one threshold.
std::uint64_t trim_head(Session& session, const Trim& trim);
/// `target` is asked in the transaction that moves the head, so that its answer cannot go stale.
void trim_head_to(Session& session, const std::function<Position(Transaction&)>& target);

/// Applies max_len and max_age, and max_bytes to a memory stream.
void enforce_limits(Session& session);

}  // namespace shmstream::engine
