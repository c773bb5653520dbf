#pragma once

#include <shmstream/stream.h>

#include <atomic>
#include <memory>
#include <mutex>
#include <optional>
#include <vector>

#include "engine/log/rollover.h"
#include "engine/log/session.h"
#include "engine/store/checkpointer.h"
#include "shm/life_lock.h"

namespace shmstream::engine {

/// What a Stream and its handles share in one process. It joins the log, the groups and the store.
class Attachment final : public Host {
 public:
  Attachment(std::unique_ptr<Region> region, Options options, DiskFactory disks);
  Attachment(const Attachment&) = delete;
  Attachment& operator=(const Attachment&) = delete;
  /// Flushes, if this process changed a durable stream.
  ~Attachment() override;

  /// Lends a session for one call.
  class Lease {
   public:
    explicit Lease(Attachment& attachment);
    Lease(const Lease&) = delete;
    Lease& operator=(const Lease&) = delete;
    ~Lease();

    Session& operator*() const { return *session_; }
    Session* operator->() const { return session_.get(); }

   private:
    Attachment& attachment_;
    std::unique_ptr<Session> session_;
  };

  /// These throw Errc::gone if the stream is.
  class Reading : public Lease {
   public:
    explicit Reading(Attachment& attachment) : Lease(attachment) {
      watch_for_orphan(**this);
      (*this)->require_open();
    }
  };
  class Changing : public Reading {
   public:
    explicit Changing(Attachment& attachment) : Reading(attachment) { (*this)->note_change(); }
  };

  /// With its location resolved.
  [[nodiscard]] const Options& options() const { return options_; }
  [[nodiscard]] const DiskFactory& disks() const { return disks_; }
  /// Null for a memory stream, and in a process that cannot reach the directory.
  [[nodiscard]] const DataDir* directory() const { return directory_ ? &*directory_ : nullptr; }
  /// Called while the stream is being opened.
  void set_directory(DataDir directory) { directory_ = std::move(directory); }
  /// Starts the checkpointer's thread, even if the options declined it.
  void stand_for_checkpointer();
  /// Waits for the disk, if this process changed a durable stream and a checkpointer lives.
  void flush_changes() noexcept;

  [[nodiscard]] const Region& region() const override { return *region_; }
  shm::Presence presence() override { return process().presence; }
  Position consumed_to(Transaction& tx, Position wanted) const override;
  std::string blame_group(Session& session) const override;
  void pass_hidden_entries(Session& session) const override;
  std::unique_ptr<Archive> open_archive() override;
  void note_change() override;
  void hurry(Position position, bool again) override;
  [[nodiscard]] bool being_written() const override;
  void cover(std::uint64_t ms) override;

 private:
  /// What a forked child cannot inherit. It makes its own, and leaves its parent's untouched.
  struct Process {
    explicit Process(const Region& region);

    shm::ForkMark mark;
    shm::Presence presence;
    shm::LifeLock life;
    std::mutex sessions_mutex;
    std::vector<std::unique_ptr<Session>> idle_sessions;
    std::atomic<bool> changed{false};
    /// While the disk fails, the ceiling is not tried again until after this millisecond.
    std::atomic<std::uint64_t> uncovered_to{0};
    std::mutex checkpointer_mutex;
    std::unique_ptr<Checkpointer> checkpointer;
  };

  Process& process();

  std::unique_ptr<Region> region_;
  Options options_;
  DiskFactory disks_;
  std::optional<DataDir> directory_;
  std::atomic<Process*> process_;
};

struct HandleAccess {
  static Stream stream(std::shared_ptr<Attachment> attachment) {
    return Stream(std::move(attachment));
  }
  static Feed& feed(const Source& source) { return source.feed(); }
};

}  // namespace shmstream::engine
