#pragma once

#include "tools/shmctl/json.h"
#include "tools/shmctl/status/status.h"

namespace shmctl {

Json status_json(const StreamStatus& status);
Json limits_json(const shmstream::Limits& limits);
Json group_settings_json(const shmstream::GroupSettings& settings);

}  // namespace shmctl
