#pragma once

#include <shmstream/shmstream.h>

#include <cerrno>
#include <cstdlib>
#include <filesystem>
#include <string>
#include <system_error>

#include "tests/support/patience.h"

namespace shmstream::test {

/// A region directory and a data directory of the test's own, removed with it.
class Sandbox {
 public:
  Sandbox() : location_{make("/dev/shm"), make(std::filesystem::temp_directory_path())} {}
  Sandbox(const Sandbox&) = delete;
  Sandbox& operator=(const Sandbox&) = delete;
  ~Sandbox() {
    std::error_code ignored;
    std::filesystem::remove_all(location_.dir, ignored);
    std::filesystem::remove_all(location_.data_dir, ignored);
  }

  [[nodiscard]] const Location& location() const { return location_; }

  /// `options`, pointed at this sandbox. Unless they say otherwise, appends outwait a slow disk.
  [[nodiscard]] Options options(Options options = {}) const {
    options.location = location_;
    if (options.append_timeout == Options{}.append_timeout) options.append_timeout = patience;
    return options;
  }

  [[nodiscard]] Stream open(std::string_view name, const Options& with = {}) const {
    return Stream::open(name, options(with));
  }

  /// Opens a stream whose region was deleted while in use. That is refused as busy until the old
  /// region's last checkpoint is over, which can take longer than one call waits.
  [[nodiscard]] Stream reopen(std::string_view name, const Options& with = {}) const {
    for (const auto deadline = std::chrono::steady_clock::now() + patience;;) {
      try {
        return open(name, with);
      } catch (const Error& error) {
        if (error.code() != Errc::busy || std::chrono::steady_clock::now() > deadline) throw;
      }
    }
  }

  /// Loses every region, as a reboot does. Close the streams first.
  void reboot() const {
    for (const auto& file : std::filesystem::directory_iterator(location_.dir)) {
      std::filesystem::remove_all(file);
    }
  }

 private:
  static std::string make(const std::filesystem::path& parent) {
    std::string path = parent / "shmstream-test-XXXXXX";
    if (mkdtemp(path.data()) == nullptr) throw std::system_error(errno, std::generic_category());
    return path;
  }

  Location location_;
};

}  // namespace shmstream::test
