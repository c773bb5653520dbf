#pragma once

#include <shmstream/shmstream.h>

#include <cerrno>
#include <cstdlib>
#include <filesystem>
#include <string>
#include <system_error>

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

  /// `options`, pointed at this sandbox.
  [[nodiscard]] Options options(Options options = {}) const {
    options.location = location_;
    return options;
  }

  [[nodiscard]] Stream open(std::string_view name, const Options& with = {}) const {
    return Stream::open(name, options(with));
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
