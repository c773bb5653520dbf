#pragma once

// The Redis-style ways of taking pending rows. Group has their meanings.

#include <shmstream/group.h>

#include <cstddef>
#include <span>
#include <vector>

#include "engine/group/group_state.h"

namespace shmstream::engine {

class Claimer {
 public:
  Claimer(Session& session, const GroupKey& key, std::string_view consumer)
      : session_(session), key_(key), caller_(session.region(), consumer), now_(session.now_ms()) {}

  Batch read_pending(Id after, std::size_t count);
  IdleClaimed claim_idle(Millis min_idle, std::size_t count);
  Batch claim(std::span<const Id> ids, const ClaimOptions& options);
  AutoClaimed auto_claim(Millis min_idle, Id start, std::size_t count, bool just_id);

 private:
  /// The part of a walk over rows that is rolled back with its transaction.
  struct Walk {
    Id from{};
    std::size_t rows = 0;
    /// How much of `taken_`, and of any other list, is good.
    std::size_t taken = 0;
    std::size_t listed = 0;
    std::size_t steps = 0;
  };

  /// Runs `step(tx, group, member, walk)` until it returns false.
  template <class Step>
  Walk walk_rows(Walk start, Step&& step);
  void note(Walk& walk, const Run& rows);
  /// Makes rows the member's, and notes them.
  void take(Transaction& tx, const GroupState& group, Ref<Member> member, Walk& walk, Run rows,
            std::uint32_t deliveries, std::uint64_t ms);
  /// Adds up to `wanted` live rows of a kind to `chosen`, the earliest first, and counts them off.
  void choose_idle(RowKind kind, Millis min_idle, std::size_t& wanted, std::vector<Run>& chosen);
  std::vector<Run> idle_rows(Millis min_idle, std::size_t count);
  Batch fetch(bool keep_deleted);

  Session& session_;
  const GroupKey& key_;
  Caller caller_;
  std::uint64_t now_;
  std::vector<Run> taken_;
};

}  // namespace shmstream::engine
