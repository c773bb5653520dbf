#pragma once

#include <atomic>
#include <chrono>
#include <cstdint>
#include <memory>
#include <optional>
#include <thread>

#include "engine/store/marker.h"
#include "engine/store/tenure.h"

namespace shmstream::engine {

/// Ends the stream if its region's file has been deleted, or if another region has the directory.
/// False in the second case, when nothing more may be written there.
bool check_ownership(Session& session, const DataDir& directory);

/// The thread with which a process stands for the checkpointer's role. It takes the role when that
/// is vacant, when its holder is dead, or when the holder has shown no progress for a while.
class Checkpointer {
 public:
  Checkpointer(Host& host, const DataDir& directory, DiskFactory disks, IoMethod method);
  /// Gives up the role. It does not flush.
  ~Checkpointer();

  /// Has a standby look at the holder now.
  void nudge() { nudge_.notify(); }

 private:
  using Clock = std::chrono::steady_clock;

  void run();
  /// One turn of the loop. False to end it.
  bool turn();
  /// Whether this region still owns the data directory.
  bool check_standing();
  void try_to_take_over();
  [[nodiscard]] bool holder_is_stuck();
  void rest(bool worked);
  void stand_by();

  Session session_;
  const DataDir& directory_;
  CheckpointControl& control_;
  DiskFactory disks_;
  IoMethod method_;
  /// While any is held, no other region is built from the directory.
  std::optional<MarkerLock> claim_;
  std::unique_ptr<Disk> disk_;
  std::optional<Tenure> tenure_;

  std::uint64_t seen_beats_ = 0;
  Clock::time_point stuck_since_ = Clock::now();
  Clock::duration patience_;
  Clock::time_point last_work_ = Clock::now();
  Clock::time_point next_check_;

  shm::Signal nudge_;
  std::atomic<bool> stopping_{false};
  std::thread thread_;
};

}  // namespace shmstream::engine
