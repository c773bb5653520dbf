#pragma once

// How much of the disk a stream may take, and giving it back.

#include <cstdint>
#include <string>
#include <vector>

#include "engine/log/session.h"
#include "engine/store/files.h"

namespace shmstream::engine {

/// Tells producers how much of the log the disk has room for, and returns its free bytes. Appends
/// report full while it still has room for every entry in memory, and for the state.
std::uint64_t measure_disk(const Region& region, const DataDir& directory, Disk& disk,
                           std::uint64_t state_bytes);

/// Disk space comes back a file at a time, so files are kept small beside what is to be kept.
std::uint64_t file_size_limit(const StoredLimits& limits, std::uint64_t free_bytes);
/// Whether a file is better closed, so that it can go once the rest of it is trimmed.
bool mostly_trimmed(const FileSpan& span, Position head);

/// Moves the head past the oldest files, where they are consumed or beyond max_bytes.
void trim_by_files(Session& session);

/// The files that are of no use once the state of `epoch`, which lists `kept`, is durable.
std::vector<std::string> list_garbage(const DataDir& directory, const std::vector<FileSpan>& kept,
                                      FileKey open_from, std::uint32_t epoch);

}  // namespace shmstream::engine
