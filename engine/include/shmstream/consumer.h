#pragma once

#include <shmstream/export.h>
#include <shmstream/id.h>
#include <shmstream/reader.h>

#include <string>

namespace shmstream {

struct ConsumerOptions {
  Wait wait = Wait::adaptive;
  OnGap on_gap = OnGap::raise;
  /// Entries count as done once delivered. A no-ack group of one is a lossless subscriber.
  bool no_ack = false;
  /// Take only entries at or below the durable mark.
  bool durable_only = false;
};

/// A member of a group, tied to this process.
///
/// A read returns, in this order of preference: entries left pending under this name by an earlier
/// run; entries that were nacked, whose member died or closed, or whose lease ran out; new entries.
/// Closing the consumer hands its pending entries back to the group.
class SHMSTREAM_API Consumer : public Source {
 public:
  [[nodiscard]] const std::string& name() const;

  /// One entry's form of Batch::ack(), nack() and extend(). False when it is not pending or, for
  /// the last two, no longer this consumer's.
  bool ack(Id id);
  bool nack(Id id, Millis delay = {});
  bool extend(Id id);

 private:
  friend class Group;
  using Source::Source;
};

}  // namespace shmstream
