#pragma once

// The options that several verbs share.

#include <shmstream/group.h>
#include <shmstream/id.h>
#include <shmstream/options.h>
#include <shmstream/reader.h>

#include <string_view>

#include "tools/shmctl/cli/syntax.h"

namespace shmctl {

/// --storage, --retain, --memory, the limits and the files' permissions, under their own heading.
void declare_stream_settings(Syntax& syntax, shmstream::Options& options);
/// --max-len and the other settings that can change while a stream runs.
void declare_limits(Syntax& syntax, shmstream::LimitsChange& limits);
/// --redeliver-after and --max-deliveries.
void declare_group_settings(Syntax& syntax, shmstream::GroupChange& change);
/// --timeout.
void declare_append_timeout(Syntax& syntax, shmstream::Options& options);
/// --no-checkpoint, --io and --prefault, under their own heading.
void declare_process_options(Syntax& syntax, shmstream::Options& options);
void declare_io(Syntax& syntax, shmstream::IoMethod& io);
/// --wait and --durable-only.
void declare_waiting(Syntax& syntax, shmstream::Wait& wait, bool& durable_only);

/// The first and the last ID that a point stands for: an ID, a time, or a time ago such as "5m".
shmstream::Id parse_first_id(std::string_view text);
shmstream::Id parse_last_id(std::string_view text);
/// The same as parse_first_id(), or "end" or "$".
shmstream::From parse_from(std::string_view text);

}  // namespace shmctl
