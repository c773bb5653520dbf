#pragma once

#include <cstdint>
#include <vector>

#include "engine/group/group_state.h"

namespace shmstream::engine {

/// Looks for Consumers whose process has died. Their rows go back to the group if it has a living
/// member to take them, and those that hold nothing are removed.
class MemberWatch {
 public:
  /// While another member holds rows: the milliseconds until someone should call look().
  static std::uint64_t ms_to_next_look(Session& session);

  /// One process does this for all in each period. Returns whether it released any rows.
  bool look(Session& session, bool others_hold_rows);
  /// Looks now, at every member.
  bool look_at_all(Session& session) { return probe(session, true); }

 private:
  bool probe(Session& session, bool idle_too);

  std::vector<Member> members_;
};

}  // namespace shmstream::engine
