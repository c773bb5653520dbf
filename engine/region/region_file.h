#pragma once

// Opening and unlinking a region's file by name.

#include <string>

#include "shm/descriptor.h"

namespace shmstream::engine {

/// Not valid if there is no such file.
shm::Descriptor open_region_file(const std::string& path);

/// Unlinks `path` if it still names `file`, and never a region made there since, however long the
/// caller is stopped on the way.
void unlink_region_file(const std::string& path, const shm::Descriptor& file);

/// Finishes the unlinks that a kill interrupted.
void sweep_region_files(const std::string& directory);

}  // namespace shmstream::engine
