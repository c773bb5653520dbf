#pragma once

#include <span>
#include <string>

#include "tools/shmctl/status/status.h"

namespace shmctl {

/// Prometheus's text format, version 0.0.4.
std::string prometheus_text(std::span<const StreamStatus> statuses);

}  // namespace shmctl
