#include <algorithm>
#include <map>

#include "engine/api/inspection.h"
#include "engine/api/settings.h"
#include "engine/log/cursor.h"
#include "engine/log/large_record.h"
#include "engine/log/room.h"
#include "engine/log/tombstones.h"
#include "engine/log/trim.h"
#include "engine/store/durability.h"

namespace shmstream::engine {
namespace {

/// A stream whose first file is damaged or out of reach can still be described.
Id first_id(Session& session) try {
  Loan loan;
  loan.lend_from(session);
  Cursor(session, Cursor::Mode::browse).read(loan, 1);
  return loan.empty() ? Id{} : loan.entries().front().id();
} catch (const Error& error) {
  if (!session.region().durable() || error.code() == Errc::gone) throw;
  return {};
}

}  // namespace

StreamInfo describe_stream(Attachment& attachment) {
  const Attachment::Reading lease(attachment);
  Session& session = *lease;
  const Region& region = session.region();
  const Settings& settings = region.charter().settings;
  const Geometry& geometry = region.geometry();
  enforce_limits(session);

  StreamInfo info;
  info.name = region.name();
  info.path = region.path();
  info.storage = settings.storage;
  info.retain = settings.retain;
  info.memory = settings.memory;
  info.memory_reserved = region.mapping().reserved_bytes();
  info.log_memory = std::uint64_t{geometry.block_count} * geometry.block_size;
  info.state_memory = settings.state_memory;
  info.segment_size = geometry.block_size;
  info.max_entry_size = max_entry_size(geometry);
  info.max_atomic_batch = std::min<std::uint64_t>(max_run_bytes(geometry), Slot::max_entries * 8);
  info.dedup = dedup_info(session);
  info.first_id = first_id(session);
  info.full_because = why_full(session, false);

  const Tail tail = session.tail();
  info.top_id = tail.top;
  session.transact([&](Transaction& tx) {
    const shm::BlockPool pool = tx.get(pool_root);
    const History history = tx.get(history_root);
    info.limits = to_limits(tx.get(limits_root));
    info.length = count_live(tx, {}, tail.position);
    info.entries_added = ordinal(tail.position) + history.added_offset;
    info.max_deleted_id = history.max_deleted;
    info.groups = tx.get(groups_root).directory.size;
    info.log_memory_used = std::uint64_t{pool.reserved - pool.clean_count} * geometry.block_size;
    info.state_memory_used = std::uint64_t{tx.records_used()} * sizeof(shm::Record);
  });
  session.transact([&](Transaction& tx) {
    const shm::radix::Census segments = SegmentTable(tx, region).census();
    const shm::radix::Census files = tx.get(files_root).by_id.census(tx);
    info.index_keys = segments.leaves + files.leaves;
    info.index_nodes = segments.nodes + files.nodes;
  });
  if (region.durable()) {
    info.durability = describe_durability(session);
    info.durability->reachable = attachment.directory() != nullptr;
  }
  return info;
}

std::vector<ProcessInfo> describe_processes(Attachment& attachment) {
  const Attachment::Reading session(attachment);
  const Region& region = session->region();
  const shm::Presence holder = session->read(mark_root).holder;
  std::map<shm::Presence, ProcessInfo> found;
  for (const shm::Seat& seat : region.seats().used()) {
    ProcessInfo& process = found[seat.owner.load(std::memory_order_acquire)];
    const auto kind = static_cast<SeatKind>(seat.kind.load(std::memory_order_relaxed));
    process.pid = seat.pid.load(std::memory_order_relaxed);
    process.producers += kind == SeatKind::producer ? 1 : 0;
    process.readers += kind == SeatKind::reader ? 1 : 0;
    process.consumers += kind == SeatKind::consumer ? 1 : 0;
    for (const auto& pin : seat.pins)
      process.pins += pin.load(std::memory_order_relaxed) != 0 ? 1 : 0;
  }
  std::vector<ProcessInfo> processes;
  for (auto& [presence, process] : found) {
    process.checkpointer = presence == holder;
    const bool only_looking = presence == session->presence() && !process.checkpointer &&
                              process.producers + process.readers + process.consumers == 0;
    if (!only_looking && region.mapping().alive(presence)) processes.push_back(process);
  }
  return processes;
}

}  // namespace shmstream::engine
