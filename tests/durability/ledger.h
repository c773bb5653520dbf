#pragma once

// What a stream's users did and were promised, and when: the judge of what recovery brings back.

#include <map>
#include <string>

#include "tests/durability/recorder.h"

namespace shmstream::test {

inline constexpr Moment never = ~Moment{0};

/// From `begun` on a change may survive a power loss, and from `promised` on it must.
struct Change {
  Moment begun = never;
  Moment promised = never;

  [[nodiscard]] bool possible() const { return begun != never; }
  [[nodiscard]] bool certain() const { return promised != never; }
};

struct Ledger {
  static constexpr std::string_view group_name = "g";
  static constexpr std::string_view worker_name = "w";
  static constexpr std::string_view producer_name = "p";

  struct Line {
    std::string payload;
    /// An idempotent append's key, or empty.
    std::string key;
    /// When its producer learnt the ID.
    Moment issued = never;
    Change append{};
    Change removal{};
    Change ack{};
  };

  /// The ledger of a machine that stopped at `cut`, with that moment as its zero.
  [[nodiscard]] Ledger as_of(Moment cut, Id mark) const;
  /// Recovers from `platter`, and describes the first broken promise. Empty if there is none.
  [[nodiscard]] std::string audit(const Platter& platter) const;

  template <class Visit>
  void each_change(Visit&& visit) {
    for (Change* change : {&creation, &deletion, &group}) visit(*change);
    for (auto& [id, line] : lines) {
      for (Change* change : {&line.append, &line.removal, &line.ack}) visit(*change);
    }
  }

  Change creation;
  Change deletion;
  Change group;
  std::map<Id, Line> lines;
  /// False once the disk has failed: the ceiling of IDs cannot be saved then.
  bool ids_covered = true;
};

/// Calls `visit(platter, ledger, moment)` for each moment from `from` on, until the test fails.
void replay(const Recorder& machine, const Ledger& ledger, Moment from,
            const std::function<void(const Platter&, const Ledger&, Moment)>& visit);

}  // namespace shmstream::test
