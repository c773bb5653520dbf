#include "engine/store/id_ceiling.h"

namespace shmstream::engine {

void raise_ceiling(const Region& region, const DataDir& directory, Disk& disk, std::uint64_t ms) {
  const std::uint64_t ceiling = ms + std::min(ceiling_lead_ms, Id::max_part - ms);
  const Listing listing = directory.list();
  directory.create(disk, ceiling_name(ceiling), region.charter().settings);
  disk.sync_directory(directory.descriptor());
  shm::raise(region.header().checkpoint.id_ceiling, ceiling);
  for (const Listing::Ceiling& old : listing.ceilings) {
    if (old.ms < ceiling) disk.unlink(directory.descriptor(), old.name);
  }
}

void drop_ceiling(Session& session, const DataDir& directory, Disk& disk) {
  const Region& region = session.region();
  std::atomic<std::uint64_t>& ceiling = region.header().checkpoint.id_ceiling;
  const auto alone = [&] { return !region.mapping().others_alive(session.presence()); };
  if (ceiling.load(std::memory_order_relaxed) == 0 || !alone()) return;
  const Listing listing = directory.list();
  // A process that opens the stream after this store finds no ceiling, and adds a file of its own.
  ceiling.store(0, std::memory_order_seq_cst);
  if (!alone() || session.tail().position != session.read(mark_root).position) return;
  for (const Listing::Ceiling& old : listing.ceilings)
    disk.unlink(directory.descriptor(), old.name);
}

}  // namespace shmstream::engine
