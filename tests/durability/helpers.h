#pragma once

#include <shmstream/shmstream.h>

#include <filesystem>
#include <functional>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "tests/support/numbered.h"
#include "tests/support/patience.h"
#include "tests/support/wall_clock.h"

namespace shmstream::test {

inline const Options smallest{.memory = limits::min_memory};

/// Each entry's data, by ID.
using Contents = std::map<Id, std::string>;
Contents contents_of(const Batch& batch);
/// Reads until there is no more, adding to `contents`. IDs must rise.
void read_and_note(Source& source, Contents& contents);
/// Appends `count` numbered entries, and adds them to `contents`.
void append_and_note(const Stream& stream, std::size_t count, std::size_t size, Contents& contents);

std::string read_file(const std::filesystem::path& path);
void write_file(const std::filesystem::path& path, std::string_view bytes);
/// The files in `directory` whose names start with `prefix`, in order.
std::vector<std::filesystem::path> files_in(const std::filesystem::path& directory,
                                            std::string_view prefix = "");

/// What `call` throws, if anything.
std::optional<Error> error_of(const std::function<void()>& call);
/// Runs `job(0)` to `job(count - 1)` on several threads, so that their sleeps overlap.
void overlap(std::size_t count, const std::function<void(std::size_t)>& job);

}  // namespace shmstream::test
