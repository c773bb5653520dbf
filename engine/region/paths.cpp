#include "engine/region/paths.h"

#include <fcntl.h>
#include <shmstream/limits.h>
#include <sys/random.h>
#include <sys/stat.h>

#include <charconv>
#include <cstdlib>
#include <filesystem>

#include "engine/region/failure.h"
#include "shm/directory.h"

namespace shmstream {
namespace {

namespace fs = std::filesystem;

std::string from_environment(const char* variable) {
  const char* value = secure_getenv(variable);
  return value != nullptr ? value : "";
}

std::string default_region_dir() {
  std::string path = fmt::format("/dev/shm/shmstream-{}", geteuid());
  // Anyone may make files in /dev/shm, so the name alone proves nothing.
  struct stat status {};
  if (lstat(path.c_str(), &status) == 0 && status.st_uid != geteuid()) {
    throw Error(Errc::permission,
                fmt::format("{} belongs to another user; set SHMSTREAM_DIR", path));
  }
  return path;
}

std::string default_data_dir() {
  if (const std::string state = from_environment("XDG_STATE_HOME"); state.starts_with('/')) {
    return state + "/shmstream";
  }
  const std::string home = from_environment("HOME");
  return home.empty() ? "/var/lib/shmstream" : home + "/.local/state/shmstream";
}

std::string resolve(std::string path, const char* variable, std::string (*fallback)()) {
  if (path.empty()) path = from_environment(variable);
  if (path.empty()) path = fallback();
  std::error_code no_working_directory;
  path = fs::absolute(path, no_working_directory);
  while (path.size() > 1 && path.ends_with('/')) path.pop_back();
  return path;
}

std::string escape_name(std::string_view name) {
  if (name.empty()) return "%";
  std::string file;
  for (const char c : name.substr(0, limits::stream_name + 1)) {
    const auto byte = static_cast<unsigned char>(c);
    if (c == '/' || c == '%' || byte < ' ' || byte == 0x7F || (c == '.' && file.empty())) {
      file += fmt::format("%{:02X}", byte);
    } else {
      file += c;
    }
  }
  return file;
}

}  // namespace

Location Location::resolved() const {
  return {resolve(dir, "SHMSTREAM_DIR", default_region_dir),
          resolve(data_dir, "SHMSTREAM_DATA_DIR", default_data_dir)};
}

namespace engine {

bool name_fits(std::string_view name) { return escape_name(name).size() <= limits::stream_name; }

Paths::Paths(std::string_view name, const Location& location) {
  const std::string file = escape_name(name);
  if (!name_fits(name)) {
    fail(name, Errc::invalid_argument,
         fmt::format("the name is too long: the limit is {} bytes, with /, % and control bytes "
                     "counting three each",
                     limits::stream_name));
  }
  const Location where = location.resolved();
  region = fmt::format("{}/{}{}", where.dir, file, region_suffix);
  data = fmt::format("{}/{}{}", where.data_dir, file, data_suffix);
}

std::optional<std::string> stream_name_of(std::string_view file, std::string_view suffix) {
  if (!file.ends_with(suffix)) return std::nullopt;
  file.remove_suffix(suffix.size());
  std::string name;
  for (std::size_t i = 0; i < file.size(); ++i) {
    if (file[i] != '%') {
      name += file[i];
    } else if (unsigned char byte = 0; i + 2 < file.size()) {
      std::from_chars(&file[i + 1], &file[i + 1] + 2, byte, 16);
      name += static_cast<char>(byte);
      i += 2;
    }
  }
  return escape_name(name) == file ? std::optional{name} : std::nullopt;
}

std::string parent_of(const std::string& path) { return fs::path(path).parent_path(); }

std::vector<std::string> list_directory(const std::string& path) {
  std::vector<std::string> names;
  std::error_code error;
  for (fs::directory_iterator it(path, error); !error && it != fs::end(it); it.increment(error)) {
    names.push_back(it->path().filename());
  }
  if (error && error != std::errc::no_such_file_or_directory) {
    throw std::system_error(error, "cannot list " + quote(path));
  }
  return names;
}

void make_directory(const std::string& path, const Settings& settings) {
  const std::string failure = "cannot make the directory " + quote(path);
  int made = mkdir(path.c_str(), S_IRWXU);
  if (made != 0 && errno == ENOENT && parent_of(path) != path) {
    make_directory(parent_of(path), settings);
    made = mkdir(path.c_str(), S_IRWXU);
  }
  if (made != 0 && errno != EEXIST) shm::throw_errno(failure);
  if (made == 0) {
    // Another process may have taken it for remains already.
    const shm::Descriptor directory(open(path.c_str(), O_RDONLY | O_DIRECTORY | O_CLOEXEC));
    if (directory || errno != ENOENT) set_ownership(directory, settings, true);
    return;
  }
  std::error_code ignored;
  const fs::file_status there = fs::symlink_status(path, ignored);
  if (fs::exists(there) && !fs::is_directory(there) && !fs::is_directory(path, ignored))
    throw std::system_error(ENOTDIR, std::generic_category(), failure);
}

std::uint64_t directory_identity(const std::string& path) {
  struct stat status {};
  if (stat(path.c_str(), &status) != 0) return 0;
  return shm::Digest::of(std::to_string(status.st_ino), status.st_dev).low;
}

void set_ownership(const shm::Descriptor& file, const Settings& settings, bool directory) {
  constexpr mode_t readable = S_IRUSR | S_IRGRP | S_IROTH;
  // Whoever may read the files may search their directory.
  const mode_t mode = settings.mode | (directory ? (settings.mode & readable) >> 2U : 0);
  if (fchown(file.get(), static_cast<uid_t>(-1), settings.owner_group) != 0 ||
      fchmod(file.get(), mode) != 0) {
    shm::throw_errno("cannot set the mode and group of its files");
  }
}

std::uint64_t random_number() {
  std::uint64_t number = 0;
  while (number == 0) {
    if (getrandom(&number, sizeof number, 0) < 0 && errno != EINTR) {
      shm::throw_errno("cannot get a random number");
    }
  }
  return number;
}

}  // namespace engine
}  // namespace shmstream
