#pragma once

#include <shmstream/consumer.h>

#include <functional>
#include <memory>
#include <string>

#include "engine/group/group_state.h"
#include "engine/group/member_watch.h"
#include "engine/group/redelivery.h"
#include "engine/log/feed.h"

namespace shmstream::engine {

/// Stores an entry safely in the dead-letter stream, once however often it is called, or throws.
/// `repeated` says that an earlier move of it may have been begun.
using DeadLetterSink = std::function<void(const Entry&, bool repeated)>;

/// The engine of a Consumer.
class MemberFeed final : public Feed {
 public:
  MemberFeed(std::shared_ptr<Host> host, GroupKey group, std::string_view name,
             const ConsumerOptions& options, DeadLetterSink dead_letters);

  [[nodiscard]] const std::string& name() const { return name_; }

  std::size_t settle(Entries entries, Settlement settlement) override;
  bool settle(Id id, Settlement settlement);

 private:
  void fetch(Loan& loan, std::size_t max) override;
  std::uint64_t backlog(std::uint64_t enough) override;
  Timeout due() override;
  void rejoin() override;
  void leave() noexcept override;

  /// Ties the name to this process. False if a live one has it.
  bool join();
  /// Reads the group's state into the members below, after dealing with dead members.
  void survey();
  /// Returns whether the loan now has entries or a gap.
  bool redeliver(Loan& loan, std::size_t max);
  void move_dead_letter(const Run& row);
  void note_done(Position done_to);
  void release_if_done();

  GroupKey group_;
  std::string name_;
  Caller caller_;
  bool no_ack_;
  DeadLetterSink dead_letters_;
  Redelivery redelivery_;
  MemberWatch watch_;
  Position done_to_{};
  bool busy_ = false;
  /// The end of the oldest segment, when this member last saw its group pass that.
  Position released_at_{};

  GroupCursor seen_{};
  std::uint64_t next_due_ms_ = 0;
  bool has_peers_ = false;
  bool others_hold_rows_ = false;
  /// Every delivery is the last, and so must come alone.
  bool single_chance_ = false;
};

}  // namespace shmstream::engine
