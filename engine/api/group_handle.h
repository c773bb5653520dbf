#pragma once

#include <memory>

#include "engine/api/attachment.h"
#include "engine/group/member_feed.h"

namespace shmstream::engine {

struct GroupHandle {
  std::shared_ptr<Attachment> attachment;
  GroupKey key;
};

/// Moves the group's dead letters to the stream's dead-letter stream, which it opens when first
/// needed.
DeadLetterSink dead_letter_sink(const GroupHandle& group);

}  // namespace shmstream::engine
