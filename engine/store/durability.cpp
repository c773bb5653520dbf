#include "engine/store/durability.h"

#include <algorithm>

#include "engine/log/rollover.h"
#include "engine/store/files.h"

namespace shmstream::engine {
namespace {

std::string current_error(Session& session) {
  return session.transact([](Transaction& tx) { return tx.get(mark_root).error_text(tx); });
}

[[noreturn]] void report_breakdown(const Region& region) {
  const Errc code = region.header().checkpoint.breakdown.load(std::memory_order_seq_cst);
  if (code == Errc::damaged) region.damaged("its checkpointer cannot go on");
  if (code == Errc::limit || code == Errc::full) region.exhausted(code == Errc::full);
  region.fail(Errc::io, "the checkpointer failed, and goes on trying; run `shmctl doctor`");
}

template <class Done>
bool await(Session& session, Timeout timeout, Done&& done) {
  constexpr Timeout tick = std::chrono::milliseconds{10};
  const Region& region = session.region();
  std::atomic<std::uint64_t>& failures = region.header().checkpoint.failures;
  // An old failure may have been mended, so only one from now on counts.
  const std::uint64_t failures_before = failures.load(std::memory_order_seq_cst);
  const std::atomic<std::uint64_t>& breakdowns = region.header().checkpoint.breakdowns;
  const std::uint64_t breakdowns_before = breakdowns.load(std::memory_order_seq_cst);
  shm::Deadline deadline(timeout);
  for (bool waited = false; !done(session.read(mark_root)); waited = true) {
    if (failures.load(std::memory_order_seq_cst) != failures_before) {
      if (const std::string error = current_error(session); !error.empty()) {
        region.fail(Errc::io,
                    fmt::format("the checkpointer failed, and goes on trying: {}", error));
      }
    }
    if (breakdowns.load(std::memory_order_seq_cst) != breakdowns_before) report_breakdown(region);
    if (waited) notice_orphan(session);
    // An orphan's checkpointer makes one last round.
    if (session.glance().fate() == Fate::removed ||
        (session.glance().fate() == Fate::orphaned && !session.host().being_written() &&
         !done(session.read(mark_root)))) {
      session.require_open();
    }
    session.host().hurry(session.tail().position, waited);
    if (deadline.passed()) return done(session.read(mark_root));
    const shm::Signal::Ticket ticket = region.header().durable.prepare();
    if (!done(session.read(mark_root)))
      shm::Signal::wait(ticket, std::min(deadline.remaining(), tick));
  }
  return true;
}

}  // namespace

bool await_mark(Session& session, Id id, Timeout timeout) {
  const Tail tail = session.tail();
  // The ID may be one that no entry has.
  return await(session, timeout, [&](const Mark& mark) {
    return mark.id >= id || (id <= tail.top && mark.position >= tail.position);
  });
}

bool await_sync(Session& session, Timeout timeout) {
  const std::uint64_t ticket =
      session.region().header().checkpoint.tickets.fetch_add(1, std::memory_order_seq_cst) + 1;
  return await(session, timeout, [&](const Mark& mark) { return mark.tickets_done >= ticket; });
}

DurabilityInfo describe_durability(Session& session) {
  const Region& region = session.region();
  const CheckpointControl& control = region.header().checkpoint;
  const Mark mark = session.read(mark_root);
  const Files files = session.read(files_root);
  DurabilityInfo info;
  info.mark = mark.id;
  info.behind = distance(mark.position, session.tail().position);
  info.disk_bytes = files.bytes;
  info.files = files.count;
  info.path = region.charter().data_path.data();
  info.checkpointer = region.mapping().alive(mark.holder);
  if (const std::uint64_t ms = control.last_round_ms.load(std::memory_order_relaxed))
    info.last_round = Time{Millis{ms}};
  if (const std::uint32_t method = control.io_method.load(std::memory_order_relaxed)) {
    info.io = method == 1 ? IoMethod::io_uring : IoMethod::pwrite;
  }
  info.error = current_error(session);
  return info;
}

}  // namespace shmstream::engine
