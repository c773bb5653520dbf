#pragma once

// Where a stream's files live, and who may use them.

#include <shmstream/options.h>

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "engine/region/layout.h"
#include "shm/descriptor.h"

namespace shmstream::engine {

inline constexpr std::string_view region_suffix = ".stream";
inline constexpr std::string_view data_suffix = ".data";

struct Paths {
  /// Throws Errc::invalid_argument for a name that is too long.
  Paths(std::string_view name, const Location& location);

  std::string region;
  std::string data;
};

bool name_fits(std::string_view name);
/// The stream that a file name stands for, if it ends in `suffix` and is a name of ours.
std::optional<std::string> stream_name_of(std::string_view file, std::string_view suffix);

std::string parent_of(const std::string& path);
/// The names in a directory. One that is missing has none.
std::vector<std::string> list_directory(const std::string& path);
/// Makes a directory and its parents, open to those who may use the stream.
void make_directory(const std::string& path, const Settings& settings);
/// The same for one directory by whatever path or mount it is reached. Zero if it cannot be.
std::uint64_t directory_identity(const std::string& path);
/// Gives a new file or directory the stream's mode and group, whatever the umask.
void set_ownership(const shm::Descriptor& file, const Settings& settings, bool directory);

/// Never zero.
std::uint64_t random_number();

}  // namespace shmstream::engine
