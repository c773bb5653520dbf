#pragma once

// Ties a durable region to its data directory. store/marker.h has the rules.

#include <string>

#include "engine/api/attachment.h"

namespace shmstream::engine {

/// Makes or takes over the directory if nobody has yet, and gives it to the attachment if this
/// process can reach it: at `configured`, or where the region's creator had it. A region that has
/// lost the directory to another is ended as an orphan.
void bind_directory(Attachment& attachment, Session& session, const std::string& configured,
                    Disk& disk);

/// Deletes the region's data directory, and no other that has its name.
void destroy_data(const Region& region, const std::string& configured, Disk& disk);

}  // namespace shmstream::engine
