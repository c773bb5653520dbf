#include "engine/api/attachment.h"

#include "engine/group/groups.h"
#include "engine/group/hidden_entries.h"
#include "engine/store/durability.h"
#include "engine/store/file_archive.h"
#include "engine/store/id_ceiling.h"

namespace shmstream::engine {

Attachment::Process::Process(const Region& region)
    : presence{region.header().presences.fetch_add(1, std::memory_order_seq_cst)},
      life(region.mapping().file(), static_cast<std::uint64_t>(presence)) {
  if (presence < shm::Presence::first) region.damaged("its count of processes is wrong");
}

Attachment::Attachment(std::unique_ptr<Region> region, Options options, DiskFactory disks)
    : region_(std::move(region)),
      options_(std::move(options)),
      disks_(std::move(disks)),
      process_(new Process(*region_)) {}

Attachment::~Attachment() {
  Process* mine = process_.load(std::memory_order_acquire);
  if (mine->mark.forked()) return;
  flush_changes();
  mine->checkpointer.reset();
  delete mine;
}

void Attachment::flush_changes() noexcept try {
  constexpr std::chrono::seconds longest_wait{60};
  constexpr std::chrono::seconds patience{2};
  if (!process().changed.load(std::memory_order_acquire)) return;
  const Lease session(*this);
  if (!being_written() && !region_->mapping().alive(session->read(mark_root).holder)) return;
  // A stopped holder is replaced within a second, if any process can. If none can, this goes on.
  const std::atomic<std::uint64_t>& beats = region_->header().checkpoint.beats;
  shm::Deadline deadline(longest_wait);
  for (std::uint64_t seen = beats.load(std::memory_order_relaxed);
       !await_sync(*session, patience) && !deadline.passed();) {
    const std::uint64_t before = std::exchange(seen, beats.load(std::memory_order_relaxed));
    if (seen == before && !(options_.checkpoint && directory_)) return;
  }
} catch (const std::exception&) {  // NOLINT(bugprone-empty-catch)
  // The changes stay in the region for the next checkpointer. sync() is how to hear of this.
}

Attachment::Process& Attachment::process() {
  Process* current = process_.load(std::memory_order_acquire);
  if (current->mark.forked()) [[unlikely]] {
    auto fresh =
        with_system_errors(region_->name(), [&] { return std::make_unique<Process>(*region_); });
    if (process_.compare_exchange_strong(current, fresh.get(), std::memory_order_acq_rel))
      current = fresh.release();
  }
  return *current;
}

Attachment::Lease::Lease(Attachment& attachment) : attachment_(attachment) {
  Process& process = attachment.process();
  if (const std::scoped_lock lock(process.sessions_mutex); !process.idle_sessions.empty()) {
    session_ = std::move(process.idle_sessions.back());
    process.idle_sessions.pop_back();
    return;
  }
  session_ = std::make_unique<Session>(attachment, SeatKind::call);
}

Attachment::Lease::~Lease() {
  constexpr std::size_t most_idle = 8;
  if (session_->forked()) return;
  Process& process = attachment_.process();
  const std::scoped_lock lock(process.sessions_mutex);
  if (process.idle_sessions.size() < most_idle)
    process.idle_sessions.push_back(std::move(session_));
}

Position Attachment::consumed_to(Transaction& tx, Position wanted) const {
  return engine::consumed_to(tx, *region_, wanted);
}

std::string Attachment::blame_group(Session& session) const { return engine::blame_group(session); }

void Attachment::pass_hidden_entries(Session& session) const {
  engine::pass_hidden_entries(session);
}

std::unique_ptr<Archive> Attachment::open_archive() {
  return std::make_unique<FileArchive>(*region_, directory());
}

void Attachment::stand_for_checkpointer() {
  Process& mine = process();
  const std::scoped_lock lock(mine.checkpointer_mutex);
  if (mine.checkpointer) return;
  mine.checkpointer = with_system_errors(region_->name(), [&] {
    return std::make_unique<Checkpointer>(*this, *directory_, disks_, options_.io);
  });
}

void Attachment::note_change() {
  Process& mine = process();
  if (mine.changed.load(std::memory_order_acquire)) return;
  if (directory_ && options_.checkpoint) {
    stand_for_checkpointer();
  } else if (directory_) {
    with_system_errors(region_->name(), [&] { check_ownership(*Lease(*this), *directory_); });
  }
  mine.changed.store(true, std::memory_order_release);
}

void Attachment::hurry(Position position, bool again) {
  CheckpointControl& control = region_->header().checkpoint;
  shm::raise(control.wanted, ordinal(position));
  control.request.notify();
  if (!again) return;
  Process& mine = process();
  const std::scoped_lock lock(mine.checkpointer_mutex);
  if (mine.checkpointer) mine.checkpointer->nudge();
}

bool Attachment::being_written() const {
  return directory_ && with_system_errors(region_->name(), [&] {
           return MarkerLock::held_for(*directory_, region_->charter().instance);
         });
}

void Attachment::cover(std::uint64_t ms) {
  constexpr std::uint64_t retry_ms = 100;
  std::atomic<std::uint64_t>& uncovered_to = process().uncovered_to;
  if (!directory_) {
    // Any ceiling at all has the checkpointer keep it ahead from now on.
    shm::raise(region_->header().checkpoint.id_ceiling, std::uint64_t{1});
  } else if (uncovered_to.load(std::memory_order_relaxed) - ms > retry_ms) {
    try {
      // With no checkpointer to notice, a successor may be generating the IDs above the ceiling.
      if (check_ownership(*Lease(*this), *directory_))
        raise_ceiling(*region_, *directory_, *disks_(IoMethod::pwrite), ms);
    } catch (const std::system_error&) {
      // Appends go on while there is memory for them. The checkpointer reports the disk's failure.
      uncovered_to.store(ms + retry_ms, std::memory_order_relaxed);
    }
  }
}

}  // namespace shmstream::engine
