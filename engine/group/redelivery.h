#pragma once

// Which pending rows a Consumer gets again, and when one has had its last chance.

#include <cstddef>
#include <cstdint>
#include <optional>
#include <vector>

#include "engine/group/group_state.h"

namespace shmstream::engine {

class Redelivery {
 public:
  static constexpr std::uint64_t never = ~std::uint64_t{0};

  /// What one call of take() decided.
  struct Outcome {
    /// Rows whose entries had been trimmed. They are dropped.
    std::uint64_t missed = 0;
    /// A row that has failed too often, as it was. The caller now owns it, and is to move it.
    Run dead_letter;
  };

  /// The rows that the member has from an earlier run come first.
  void inherit() { inherited_from_ = Id::min(); }

  /// The wall-clock millisecond at which a row next comes due, or `never`.
  [[nodiscard]] std::uint64_t next_due(const GroupState& group) const;

  /// Takes rows that are due, of up to `max` entries, into taken(). With `no_ack` they are done.
  Outcome take(Session& session, const GroupKey& key, const Caller& caller, std::size_t max,
               bool no_ack);
  /// In ID order.
  [[nodiscard]] const std::vector<Run>& taken() const { return taken_; }

 private:
  std::optional<Id> inherited_from_;
  std::vector<Run> taken_;
};

}  // namespace shmstream::engine
