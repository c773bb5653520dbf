#pragma once

#include "tools/shmctl/status/status.h"
#include "tools/text/json.h"

namespace shmctl {

Json status_json(const StreamStatus& status);

}  // namespace shmctl
