#pragma once

#include <filesystem>
#include <map>
#include <string>

#include "tests/durability/helpers.h"
#include "tests/support/sandbox.h"

namespace shmstream::test {

/// A data directory's files, by name.
using Files = std::map<std::string, std::string>;

inline Files files_of(const std::filesystem::path& directory) {
  Files files;
  for (const auto& path : files_in(directory)) files[path.filename()] = read_file(path);
  return files;
}

/// A place for one durable stream. Its "disk" is in memory too, so that syncs cost nothing.
class Site {
 public:
  static constexpr std::string_view stream_name = "s";

  explicit Site(const Files& files = {})
      : location_{sandbox_.location().dir, sandbox_.location().dir + "/data"} {
    std::filesystem::create_directories(directory());
    for (const auto& [name, bytes] : files) write_file(directory() / name, bytes);
  }

  [[nodiscard]] const Location& location() const { return location_; }
  [[nodiscard]] std::filesystem::path directory() const { return location_.data_dir + "/s.data"; }
  [[nodiscard]] std::filesystem::path region() const { return location_.dir + "/s.stream"; }

  [[nodiscard]] Options options(const Options& with) const {
    Options options = sandbox_.options(with);
    options.location = location_;
    return options;
  }
  [[nodiscard]] Stream open(const Options& with = {}) const {
    return Stream::open(stream_name, options(with));
  }
  Report repair() const { return Stream::repair(stream_name, {.location = location_}); }
  void lose_region() const { std::filesystem::remove(region()); }

  [[nodiscard]] std::uint64_t log_bytes() const {
    std::uint64_t bytes = 0;
    for (const auto& path : files_in(directory(), "log-")) {
      std::error_code gone;
      const std::uint64_t size = file_size(path, gone);
      bytes += gone ? 0 : size;
    }
    return bytes;
  }

 private:
  Sandbox sandbox_;
  Location location_;
};

}  // namespace shmstream::test
