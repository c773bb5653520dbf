#include "engine/api/binding.h"

#include <algorithm>
#include <array>

#include "engine/log/rollover.h"
#include "engine/region/paths.h"
#include "engine/store/marker.h"
#include "engine/store/state_file.h"

namespace shmstream::engine {
namespace {

std::array<std::string, 2> candidates(const Region& region, const std::string& configured) {
  return {configured, region.charter().data_path.data()};
}

/// A directory that this process may not enter is one that it cannot reach.
std::optional<DataDir> reach(const std::string& path) {
  try {
    return DataDir::open(path);
  } catch (const std::system_error& error) {
    if (error.code() != std::errc::permission_denied) throw;
    return std::nullopt;
  }
}

/// Whether this is the process that built the region.
bool is_builder(const Session& session) { return session.presence() == shm::Presence::first; }

bool holds_own_stream(const Region& region, const DataDir& directory) {
  const std::optional<Snapshot> saved = read_state(region.name(), directory).snapshot;
  return saved && saved->facts.identity == region.charter().identity;
}

/// The first answer counts, as a late opener sees what the region's own writers have done since.
bool decide(const Region& region, Binding answer) {
  Binding before = Binding::undecided;
  return region.header().checkpoint.binding.compare_exchange_strong(before, answer,
                                                                    std::memory_order_seq_cst) ||
         before == answer;
}

void take_marker(const Charter& charter, const DataDir& directory, Disk& disk) {
  const std::string mine = marker_name(charter.instance);
  if (directory.has(mine) || MarkerLock::held_against(directory, charter.instance)) return;
  const Listing listing = directory.list();
  if (charter.predecessor != 0) {
    disk.rename(directory.descriptor(), marker_name(charter.predecessor), mine);
  } else if (listing.markers.empty()) {
    directory.create(disk, mine, charter.settings);
  } else if (!listing.holds_stream()) {
    disk.rename(directory.descriptor(), marker_name(listing.markers.front()), mine);
  }
}

void write_first_state(Session& session, const DataDir& directory, Disk& disk) {
  const Charter& charter = session.region().charter();
  Snapshot empty;
  empty.facts.identity = charter.identity;
  empty.facts.settings = charter.settings;
  empty.facts.limits = session.read(limits_root);
  empty.facts.dedup.scanned_to = Position::end_of_time;
  write_state(disk, directory, 0, empty);
}

/// Makes the directory the region's, by the rules in marker.h. False if it has to give way.
bool claim(Session& session, const DataDir& directory, Disk& disk) {
  const Region& region = session.region();
  const Charter& charter = region.charter();
  take_marker(charter, directory, disk);
  const MarkerLock lock(directory, charter.instance);
  const std::optional<std::uint64_t> inode = directory.inode_of(marker_name(charter.instance));
  if (!lock || !inode || MarkerLock::held_by_another(directory, charter.instance, charter.instance))
    return false;
  const Listing listing = directory.list();
  if (listing.markers != std::vector{charter.instance}) {
    if (decide(region, Binding::refused) || !has_own_marker(region, directory))
      disk.unlink(directory.descriptor(), marker_name(charter.instance));
    return false;
  }
  if (charter.source != 0) {
    if (fingerprint(directory) != charter.source) return false;
  } else if (!listing.holds_stream()) {
    write_first_state(session, directory, disk);
  } else if (!holds_own_stream(region, directory)) {
    return false;
  }
  disk.sync_directory(directory.descriptor());
  std::uint64_t none = 0;
  region.header().checkpoint.marker_inode.compare_exchange_strong(none, *inode,
                                                                  std::memory_order_seq_cst);
  return true;
}

void fill_data_directory(Session& session, const DataDir& directory, Disk& disk) {
  // If it is removed after this, so is the directory that was just opened, and nothing lands in it.
  if (session.read(bounds_root).fate != Fate::open) return;
  // Its name, and those of the parents that were made for it, are durable before it holds a stream.
  for (std::string parent = directory.path(); parent != parent_of(parent);) {
    parent = parent_of(parent);
    if (const std::optional<DataDir> above = reach(parent);
        above && access(parent.c_str(), W_OK) == 0) {
      disk.sync_directory(above->descriptor());
    }
  }
  decide(session.region(), claim(session, directory, disk) ? Binding::made : Binding::refused);
}

void make_data_directory(Session& session, const std::string& configured, Disk& disk) {
  const Region& region = session.region();
  // In another container the builder's path may lead elsewhere, and the log must have one home.
  const std::uint64_t parent =
      region.header().checkpoint.data_parent.load(std::memory_order_relaxed);
  const auto paths = candidates(region, configured);
  const auto path = std::ranges::find_if(paths, [&](const std::string& candidate) {
    return is_builder(session) || directory_identity(parent_of(candidate)) == parent;
  });
  if (path == paths.end()) return;
  for (;;) {
    make_directory(*path, region.charter().settings);
    try {
      if (const std::optional<DataDir> directory = DataDir::open(*path))
        return fill_data_directory(session, *directory, disk);
    } catch (const std::system_error& error) {
      // While it is empty, a late opener or remover can take it for remains.
      if (error.code() != std::errc::no_such_file_or_directory) throw;
    }
  }
}

void take_over_directory(Session& session, const std::string& configured, Disk& disk) {
  const Region& region = session.region();
  const Charter& charter = region.charter();
  for (const std::string& path : candidates(region, configured)) {
    const std::optional<DataDir> directory = reach(path);
    if (directory && (directory->has(marker_name(charter.predecessor)) ||
                      directory->has(marker_name(charter.instance)))) {
      decide(region, claim(session, *directory, disk) ? Binding::made : Binding::refused);
      return;
    }
  }
}

}  // namespace

void bind_directory(Attachment& attachment, Session& session, const std::string& configured,
                    Disk& disk) {
  const Region& region = attachment.region();
  const Charter& charter = region.charter();
  const auto binding = [&] {
    return region.header().checkpoint.binding.load(std::memory_order_seq_cst);
  };
  if (binding() == Binding::undecided) take_over_directory(session, configured, disk);
  if (binding() == Binding::undecided && charter.predecessor == 0)
    make_data_directory(session, configured, disk);

  const bool made = binding() == Binding::made;
  std::optional<DataDir> other;
  for (const std::string& path : candidates(region, configured)) {
    std::optional<DataDir> directory = reach(path);
    if (made && directory && has_own_marker(region, *directory))
      return attachment.set_directory(std::move(*directory));
    if (directory && directory->list().holds_stream()) other = std::move(directory);
  }
  if (session.read(bounds_root).fate != Fate::open) return;
  if (!made) {
    // If not even its builder has found a directory, the data that it was built from is gone.
    const bool last_chance = is_builder(session) || !region.mapping().alive(shm::Presence::first);
    if (other || last_chance) decide(region, Binding::refused);
    if (binding() == Binding::refused) close_log(session, Fate::orphaned);
    if (binding() == Binding::made) bind_directory(attachment, session, configured, disk);
    return;
  }
  if (!other) return;

  // Another region was built from the same data. If this one has nothing more, it just gives way.
  if (holds_own_stream(region, *other) &&
      session.tail().position == session.read(mark_root).position)
    return close_log(session, Fate::orphaned);
  region.fail(
      Errc::mismatch,
      fmt::format("{} does not belong to the region {}, whose data was in {}; set "
                  "SHMSTREAM_DATA_DIR as its creator did, or delete the region's file to go on "
                  "from that directory",
                  quote(other->path()), quote(region.path()), quote(charter.data_path.data())));
}

void destroy_data(const Region& region, const std::string& configured, Disk& disk) {
  for (const std::string& path : candidates(region, configured)) {
    const std::optional<DataDir> directory = reach(path);
    if (!directory) continue;
    if (directory->has(marker_name(region.charter().instance)) || directory->list().removed) {
      directory->destroy(disk);
    } else {
      rmdir(path.c_str());
    }
  }
}

}  // namespace shmstream::engine
