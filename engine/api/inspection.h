#pragma once

// Describing, verifying and repairing a stream.

#include <shmstream/stream.h>

#include <string_view>
#include <vector>

#include "engine/api/attachment.h"

namespace shmstream::engine {

StreamInfo describe_stream(Attachment& attachment);
std::vector<ProcessInfo> describe_processes(Attachment& attachment);

Report verify_stream(Attachment& attachment, const Progress& progress);
Report repair_stream(std::string_view name, const Options& options);

}  // namespace shmstream::engine
