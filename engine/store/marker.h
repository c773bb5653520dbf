#pragma once

// A data directory's marker: an empty file whose name says which region may write there.
//
// 1. A writer locks its region's byte of the marker, and only then looks at the name.
// 2. Another region takes the marker by renaming it, and only then looks at the locks, and at
//    whether the files are still those that it was built from. So one of the two gives way.
// 3. A marker is created only where there is none. If two are, whoever sees both removes its own.
// 4. A region has only the file that it first took. A late opener may create another of that name.

#include <cstdint>
#include <optional>

#include "engine/region/region.h"
#include "engine/store/data_dir.h"
#include "shm/life_lock.h"

namespace shmstream::engine {

/// The right to write, if the marker still has the region's name once this has been made.
class MarkerLock {
 public:
  MarkerLock(const DataDir& directory, std::uint64_t instance);

  /// False if there was no such marker.
  explicit operator bool() const { return lock_.has_value(); }

  /// Whether any process holds one for this region.
  static bool held_for(const DataDir& directory, std::uint64_t instance);
  /// Whether the marker named for `owner` has a lock that is not `instance`'s, or has just gone.
  static bool held_by_another(const DataDir& directory, std::uint64_t owner,
                              std::uint64_t instance);
  /// The same for any marker.
  static bool held_against(const DataDir& directory, std::uint64_t instance);

 private:
  std::optional<shm::LifeLock> lock_;
};

/// Whether the marker that the region took is in this directory, and still has its name.
bool has_own_marker(const Region& region, const DataDir& directory);

/// A number that changes with whatever a new writer adds to the directory. Never zero.
std::uint64_t fingerprint(const DataDir& directory);

}  // namespace shmstream::engine
