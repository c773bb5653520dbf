#pragma once

// Opening segments. A roll-over is two steps, each of which anyone may take: seal the current
// segment, then make its successor in one transaction. A process that dies between them delays
// nobody.

#include <cstdint>

#include "engine/log/session.h"

namespace shmstream::engine {

/// What the append that needs a new segment is about to write.
struct Upcoming {
  std::uint32_t bytes = 0;
  std::uint64_t ms = 0;
};

/// Gives a new region its first segment, which follows `start`.
void open_log(Session& session, Tail start);

/// Sees to it that the pinned segment `full` has a successor. False if there is no room by the
/// deadline. The session's working pin is lost either way.
bool roll_over(Session& session, const SegmentView& full, Upcoming upcoming,
               shm::Deadline& deadline);

/// Ends the stream: no append succeeds once this has returned. Anyone may call it again.
void close_log(Session& session, Fate fate);

/// Ends the stream if its region's file has been deleted, since a later open would start a second
/// history. It makes a system call, so it is for those who have just slept or are about to.
void notice_orphan(Session& session);
/// The same for those who come by often: it looks once a second.
inline void watch_for_orphan(Session& session) {
  if (session.finds_file_deleted()) notice_orphan(session);
}

}  // namespace shmstream::engine
