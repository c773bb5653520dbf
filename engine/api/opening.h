#pragma once

// Opening, creating, recovering and removing streams, with no lock for anyone to hold.
//
// A new or recovered region is built whole in a file with no name, and one link() publishes it; a
// loser throws its own away. What remains after that (the data directory's marker, or the rest of a
// removal) can be done any number of times, and every opener does it if it is not done.

#include <memory>
#include <string_view>

#include "engine/api/attachment.h"

namespace shmstream::engine {

/// Null if the stream is missing and is not to be created.
std::shared_ptr<Attachment> open_stream(std::string_view name, Options options,
                                        const DiskFactory& disks = make_disk);

bool remove_stream(std::string_view name, const Location& location,
                   const DiskFactory& disks = make_disk);

}  // namespace shmstream::engine
