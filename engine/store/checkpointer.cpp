#include "engine/store/checkpointer.h"

#include <algorithm>
#include <array>

#include "engine/log/rollover.h"
#include "engine/store/disk_space.h"
#include "engine/store/id_ceiling.h"
#include "shm/quiet_thread.h"

namespace shmstream::engine {
namespace {

using namespace std::chrono_literals;

constexpr auto standby_tick = 100ms;
constexpr auto retry_tick = 50ms;
constexpr auto idle_tick = 200ms;
/// After this long with nothing to do, the holder stops polling and sleeps as a reader does.
constexpr auto busy_for = 500ms;
/// How long a live holder may show no progress. A wrong guess costs only duplicate I/O.
constexpr auto least_patience = 500ms;

}  // namespace

bool check_ownership(Session& session, const DataDir& directory) {
  notice_orphan(session);
  if (has_own_marker(session.region(), directory)) return true;
  close_log(session, Fate::orphaned);
  return false;
}

Checkpointer::Checkpointer(Host& host, const DataDir& directory, DiskFactory disks, IoMethod method)
    : session_(host, SeatKind::call),
      directory_(directory),
      control_(host.region().header().checkpoint),
      disks_(std::move(disks)),
      method_(method),
      patience_(least_patience) {
  claim_.emplace(directory, host.region().charter().instance);
  // A region is rebuilt only after its file is gone, and only while nobody has the lock. So one
  // that has the lock and then finds the file is safe; one that came too late must never write.
  if (!*claim_ || !host.region().mapping().linked()) {
    claim_.reset();
    close_log(session_, Fate::orphaned);
    return;
  }
  try {
    // A producer can fill the region before the thread's first round.
    measure_disk(host.region(), directory, *disks_(IoMethod::pwrite), 0);
  } catch (const std::system_error&) {  // NOLINT(bugprone-empty-catch)
    // That round reports it.
  }
  thread_ = shm::start_quiet_thread("shmstream-disk", [this] { run(); });
}

Checkpointer::~Checkpointer() {
  if (!thread_.joinable()) return;
  stopping_.store(true, std::memory_order_seq_cst);
  nudge_.notify();
  control_.request.notify();
  thread_.join();
}

void Checkpointer::run() {
  for (bool more = true; more;) {
    try {
      more = turn();
    } catch (const Tenure::Deposed&) {
      tenure_.reset();
    } catch (const std::exception& failure) {
      // The region itself has failed. Users who only wait would not meet that in their own calls.
      const auto* error = dynamic_cast<const Error*>(&failure);
      control_.breakdown.store(error != nullptr ? error->code() : Errc::io,
                               std::memory_order_seq_cst);
      control_.breakdowns.fetch_add(1, std::memory_order_seq_cst);
      session_.region().header().durable.notify();
      tenure_.reset();
      more = !stopping_.load(std::memory_order_seq_cst);
      if (more) stand_by();
    }
  }
  tenure_.reset();
  claim_.reset();
  session_.region().header().durable.notify();
}

bool Checkpointer::turn() {
  if (!check_standing()) return false;
  if (stopping_.load(std::memory_order_seq_cst)) {
    if (!tenure_) return false;
    tenure_->resign();
    tenure_.reset();
    drop_ceiling(session_, directory_, *disk_);
    return false;
  }
  if (!tenure_) try_to_take_over();
  if (!tenure_) {
    stand_by();
    return true;
  }
  const bool orphaned = session_.glance().fate() == Fate::orphaned;
  // Whoever ended the stream may have died before the seal, and nothing may land after this round.
  if (orphaned) close_log(session_, Fate::orphaned);
  const bool worked = tenure_->round(orphaned);
  if (orphaned && !tenure_->failing()) {
    tenure_->resign();
    return false;
  }
  rest(worked);
  return true;
}

bool Checkpointer::check_standing() {
  if (const Clock::time_point now = Clock::now(); now >= next_check_) {
    next_check_ = now + standby_tick;
    if (!check_ownership(session_, directory_)) return false;
  }
  return session_.glance().fate() != Fate::removed;
}

bool Checkpointer::holder_is_stuck() {
  const Clock::time_point now = Clock::now();
  const std::uint64_t beats = control_.beats.load(std::memory_order_relaxed);
  if (std::exchange(seen_beats_, beats) != beats) stuck_since_ = now;
  // A holder beats at every tick, with or without work.
  return now - stuck_since_ > patience_;
}

void Checkpointer::try_to_take_over() {
  const Mark seen = session_.read(mark_root);
  const bool alive =
      seen.holder != session_.presence() && session_.region().mapping().alive(seen.holder);
  if (alive && !holder_is_stuck()) return;
  // If it is the disk that is slow, holders must not go on deposing each other.
  if (alive) patience_ = std::min<Clock::duration>(patience_ * 2, 1min);
  if (!disk_) disk_ = disks_(method_);
  const bool taken = session_.transact([&](Transaction& tx) {
    Mark& mark = tx.edit(mark_root);
    if (mark.epoch != seen.epoch) return false;
    ++mark.epoch;
    mark.holder = session_.presence();
    return true;
  });
  control_.beats.fetch_add(1, std::memory_order_relaxed);
  if (taken) tenure_.emplace(session_, directory_, *disk_, seen.epoch + 1);
}

void Checkpointer::rest(bool worked) {
  const Clock::time_point now = Clock::now();
  if (worked) last_work_ = now;
  if (!worked) patience_ = least_patience;
  if (tenure_->failing()) {
    const shm::Signal::Ticket ticket = nudge_.prepare();
    if (!stopping_.load(std::memory_order_seq_cst)) shm::Signal::wait(ticket, retry_tick);
    return;
  }
  std::array<shm::Signal::Ticket, 2> tickets{control_.request.prepare()};
  if (tenure_->hurried() || stopping_.load(std::memory_order_seq_cst)) return;
  const Position flushed = tenure_->flushed_to();
  const Geometry& geometry = session_.region().geometry();
  const Millis interval{std::clamp<std::uint64_t>(session_.read(limits_root).flush_interval_ms, 1,
                                                  2 * idle_tick.count())};
  const Timeout half_interval = Timeout{interval} / 2;
  if (now - last_work_ < busy_for) {
    // While a backlog builds up faster than it is written, a pause would only idle the disk.
    if (session_.tail().position - flushed < geometry.block_size / shm::cache_line)
      shm::Signal::wait(tickets[0], half_interval);
    return;
  }
  tickets[1] = session_.region().header().appended.common().prepare();
  if (session_.tail().position == flushed) shm::Signal::wait_any(tickets, idle_tick);
}

void Checkpointer::stand_by() {
  const std::array tickets{nudge_.prepare(), control_.vacancy.prepare()};
  if (!stopping_.load(std::memory_order_seq_cst)) shm::Signal::wait_any(tickets, standby_tick);
}

}  // namespace shmstream::engine
