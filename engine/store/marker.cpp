#include "engine/store/marker.h"

#include <sys/stat.h>

#include <algorithm>
#include <string>

#include "shm/directory.h"

namespace shmstream::engine {
namespace {

/// Odd, so that there are bytes below it.
std::uint64_t byte_of(std::uint64_t instance) { return instance >> 2U | 1U; }

}  // namespace

MarkerLock::MarkerLock(const DataDir& directory, std::uint64_t instance) {
  if (const shm::Descriptor marker = directory.open_file(marker_name(instance)))
    lock_.emplace(marker, byte_of(instance));
}

bool MarkerLock::held_for(const DataDir& directory, std::uint64_t instance) {
  const shm::Descriptor marker = directory.open_file(marker_name(instance));
  return marker && shm::LifeLock::held(marker, byte_of(instance));
}

bool MarkerLock::held_by_another(const DataDir& directory, std::uint64_t owner,
                                 std::uint64_t instance) {
  const shm::Descriptor marker = directory.open_file(marker_name(owner));
  return !marker || shm::LifeLock::held(marker, 0, byte_of(instance)) ||
         shm::LifeLock::held(marker, byte_of(instance) + 1, 0);
}

bool MarkerLock::held_against(const DataDir& directory, std::uint64_t instance) {
  return std::ranges::any_of(directory.list().markers, [&](std::uint64_t owner) {
    return held_by_another(directory, owner, instance);
  });
}

bool has_own_marker(const Region& region, const DataDir& directory) {
  return directory.inode_of(marker_name(region.charter().instance)) ==
         region.header().checkpoint.marker_inode.load(std::memory_order_seq_cst);
}

// A new writer has a new epoch, so it makes a file of a new name or lengthens a log file.
std::uint64_t fingerprint(const DataDir& directory) {
  const Listing listing = directory.list();
  std::uint64_t hash = 0;
  const auto add = [&](const std::string& text) { hash = shm::Digest::of(text, hash).low; };
  for (const FileKey log : listing.logs) {
    struct stat status {};
    fstatat(directory.descriptor().get(), log.name().c_str(), &status, 0);
    add(log.name() + std::to_string(status.st_size));
  }
  for (const std::uint32_t epoch : listing.states) add(state_name(epoch));
  for (const Listing::Ceiling& ceiling : listing.ceilings) add(ceiling.name);
  return hash | 1U;
}

}  // namespace shmstream::engine
