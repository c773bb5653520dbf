#pragma once

#include <shmstream/shmstream.h>

#include <chrono>
#include <filesystem>
#include <functional>
#include <map>
#include <optional>
#include <string>
#include <vector>

namespace shmstream::test {

inline constexpr std::uint64_t kib = 1024;
inline constexpr std::uint64_t mib = 1024 * kib;
/// For what must happen. No passing test waits this long.
inline constexpr std::chrono::seconds ample{60};

inline const Options smallest{.memory = limits::min_memory};

/// Each entry's data, by ID.
using Contents = std::map<Id, std::string>;
Contents contents_of(const Batch& batch);
/// Reads until there is no more, adding to `contents`. IDs must rise.
void drain(Source& source, Contents& contents);
/// Appends `count` numbered entries, and adds them to `contents`.
void append_numbered(const Stream& stream, std::size_t count, std::size_t size, Contents& contents);

std::string read_file(const std::filesystem::path& path);
void write_file(const std::filesystem::path& path, std::string_view bytes);
/// The files in `directory` whose names start with `prefix`, in order.
std::vector<std::filesystem::path> files_in(const std::filesystem::path& directory,
                                            std::string_view prefix = "");

/// A payload that starts with its number, and differs from the others all along.
std::string numbered(std::uint64_t number, std::size_t size);

/// What `call` throws, if anything.
std::optional<Error> error_of(const std::function<void()>& call);
/// Polls until `holds()`. False if that never comes.
bool eventually(const std::function<bool()>& holds);
/// Runs `job(0)` to `job(count - 1)` on several threads, so that their sleeps overlap.
void overlap(std::size_t count, const std::function<void(std::size_t)>& job);

/// Sets this process's wall clock back while it lives.
class ClockSetBack {
 public:
  explicit ClockSetBack(std::chrono::seconds by);
  ClockSetBack(const ClockSetBack&) = delete;
  ClockSetBack& operator=(const ClockSetBack&) = delete;
  ~ClockSetBack();

 private:
  std::chrono::seconds by_;
};

}  // namespace shmstream::test
