#pragma once

#include "tools/shmctl/status/status.h"
#include "tools/text/json.h"

namespace shmctl {

Json status_json(const StreamStatus& status);
Json limits_json(const shmstream::Limits& limits);
Json group_settings_json(const shmstream::GroupSettings& settings);

}  // namespace shmctl
