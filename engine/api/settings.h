#pragma once

// From the user's Options to what is stored with a stream, and back.

#include <shmstream/options.h>

#include <string_view>

#include "engine/store/snapshot.h"

namespace shmstream::engine {

/// The state of a new stream. Throws Errc::invalid_argument, about the stream `name`, for a bad
/// option.
Snapshot::Facts facts_for(std::string_view name, const Options& options);

StoredLimits apply(std::string_view name, StoredLimits limits, const LimitsChange& change);
Limits to_limits(const StoredLimits& limits);

/// Throws Errc::mismatch if a setting that `options` names is not the stream's.
void check_agreement(std::string_view name, const Options& options, const Settings& settings,
                     const StoredLimits& stored);

}  // namespace shmstream::engine
