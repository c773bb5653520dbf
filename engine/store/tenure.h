#pragma once

// One epoch of the checkpointer's role: the work of its holder.
//
// 1. The mark rises only after the sync that covers it has returned, and only in a transaction that
//    finds this epoch still current. A holder that was stopped and replaced costs duplicate I/O.
// 2. State is captured, then the log is flushed, then the state is written. So no saved cursor,
//    row or deletion is ahead of the durable log.
// 3. A file is unlinked only once a state that does not list it is durable and has been published.

#include <chrono>
#include <cstdint>
#include <string>

#include "engine/store/log_writer.h"

namespace shmstream::engine {

class Tenure {
 public:
  /// Thrown once another process has taken the role.
  struct Deposed {};

  /// The session's process has just taken the role, as `epoch`.
  Tenure(Session& session, const DataDir& directory, Disk& disk, std::uint32_t epoch);

  /// Does all that is due, and returns whether anything was. A failure is published, not thrown.
  bool round(bool save_now);
  /// Gives up the role.
  void resign();

  /// Whether there is a backlog, or a waiter wants something that the last round did not give.
  [[nodiscard]] bool hurried() const;
  [[nodiscard]] bool failing() const { return !error_.empty(); }
  /// Whether state is waiting to be saved.
  [[nodiscard]] bool unsaved() const { return foreign_commits() != saved_commits_ || log_moved_; }
  /// The end of the log at the last round.
  [[nodiscard]] Position flushed_to() const { return flushed_to_; }

 private:
  using Clock = std::chrono::steady_clock;

  bool work(bool save_now);
  /// Makes every entry up to the present tail durable, and returns that tail.
  Tail flush();
  /// Tells producers that the mark has risen. If another write is ready, this waits until that is
  /// on its way: on few cores they would delay it.
  void offer_room();
  void save_state(std::uint64_t tickets);
  void measure_disk();
  void keep_ceiling_ahead();
  void publish_error(const std::string& error);
  /// Runs `change(tx, mark)` if the role is still this epoch's.
  template <class Change>
  void publish(Change&& change);
  void beat();
  [[nodiscard]] std::uint64_t foreign_commits() const;

  Session& session_;
  const DataDir& directory_;
  Disk& disk_;
  CheckpointControl& control_;
  std::uint32_t epoch_;
  LogWriter writer_;
  std::string error_;
  Position flushed_to_{};
  std::uint64_t tickets_done_ = 0;
  /// What the last saved state did not have.
  std::uint64_t saved_commits_ = ~std::uint64_t{0};
  bool log_moved_ = false;
  bool room_to_offer_ = false;
  std::uint64_t unsaved_bytes_ = 0;
  std::uint64_t state_bytes_ = 0;
  std::uint64_t free_bytes_ = ~std::uint64_t{0};
  Clock::time_point next_save_;
  Clock::time_point next_chores_;
  Clock::time_point last_append_ = Clock::now();
};

}  // namespace shmstream::engine
