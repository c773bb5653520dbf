#pragma once

// Settings as `info`, `config` and a backup all write them.

#include <shmstream/stream.h>

#include "tools/text/json.h"

namespace shmctl {

Json limits_json(const shmstream::Limits& limits);
Json group_settings_json(const shmstream::GroupSettings& settings);

}  // namespace shmctl
