#include "engine/store/data_dir.h"

#include <fcntl.h>
#include <sys/stat.h>

#include <algorithm>
#include <charconv>
#include <filesystem>

#include "engine/region/failure.h"
#include "engine/region/paths.h"

namespace shmstream::engine {
namespace {

/// Reads a file's name from left to right.
class NameParser {
 public:
  explicit NameParser(std::string_view name) : rest_(name) {}

  bool word(std::string_view expected) {
    const bool found = rest_.starts_with(expected);
    if (found) rest_.remove_prefix(expected.size());
    return found;
  }
  template <class Number>
  bool number(Number& value) {
    const auto [end, error] = std::from_chars(rest_.data(), rest_.data() + rest_.size(), value, 16);
    rest_.remove_prefix(end - rest_.data());
    return error == std::errc{};
  }

 private:
  std::string_view rest_;
};

void classify(const std::string& name, Listing& listing) {
  NameParser parser(name);
  FileKey key;
  std::uint64_t number = 0;
  if (parser.word("log-")) {
    if (parser.number(key.epoch) && parser.word("-") && parser.number(key.serial) &&
        key.name() == name) {
      listing.logs.push_back(key);
    }
  } else if (parser.word("state-") && parser.number(key.epoch)) {
    if (state_name(key.epoch) == name) listing.states.push_back(key.epoch);
    if (parser.word(".new-")) listing.drafts.push_back({key.epoch, name});
  } else if (parser.word("region-") && parser.number(number) && marker_name(number) == name) {
    listing.markers.push_back(number);
  } else if (parser.word("ceiling-") && parser.number(number)) {
    listing.ceilings.push_back({number, name});
  } else if (name == removal_name) {
    listing.removed = true;
  }
}

}  // namespace

std::string FileKey::name() const { return fmt::format("log-{:08x}-{:08x}", epoch, serial); }
std::string state_name(std::uint32_t epoch) { return fmt::format("state-{:08x}", epoch); }
std::string marker_name(std::uint64_t instance) { return fmt::format("region-{:016x}", instance); }
std::string ceiling_name(std::uint64_t ms) {
  return fmt::format("ceiling-{:016x}-{:016x}", ms, random_number());
}

std::optional<DataDir> DataDir::open(const std::string& path) {
  shm::Descriptor directory(::open(path.c_str(), O_RDONLY | O_DIRECTORY | O_CLOEXEC));
  if (directory) return DataDir(path, std::move(directory));
  if (errno != ENOENT && errno != ENOTDIR) shm::throw_errno("cannot open " + quote(path));
  return std::nullopt;
}

Listing DataDir::list() const {
  Listing listing;
  listing.all = list_directory(directory_.path());
  for (const std::string& name : listing.all) classify(name, listing);
  std::ranges::sort(listing.logs);
  std::ranges::sort(listing.states);
  std::ranges::sort(listing.ceilings);
  return listing;
}

std::optional<std::uint64_t> DataDir::inode_of(const std::string& name) const {
  struct stat status {};
  if (fstatat(directory_.get(), name.c_str(), &status, 0) == 0) return status.st_ino;
  if (errno != ENOENT) shm::throw_errno("cannot look for " + quote(path_of(name)));
  return std::nullopt;
}

shm::Descriptor DataDir::open_file(const std::string& name, bool writable) const {
  shm::Descriptor file(openat(directory_.get(), name.c_str(),
                              (writable ? O_RDWR : O_RDONLY) | O_CLOEXEC | O_NONBLOCK));
  if (!file && errno != ENOENT) shm::throw_errno("cannot open " + quote(path_of(name)));
  // The flag was for a FIFO under this name. With it, io_uring would refuse to wait for a file.
  if (file && writable) fcntl(file.get(), F_SETFL, 0);
  return file;
}

shm::Descriptor DataDir::create(Disk& disk, const std::string& name,
                                const Settings& settings) const {
  shm::Descriptor file = disk.create(directory_, name);
  set_ownership(file, settings, false);
  return file;
}

void DataDir::replace(Disk& disk, const std::string& name, std::span<const std::byte> bytes,
                      const Settings& settings) const {
  const std::string draft = fmt::format("{}.new-{:016x}", name, random_number());
  try {
    const shm::Descriptor file = create(disk, draft, settings);
    constexpr std::size_t piece = std::size_t{1} << 30U;
    std::size_t done = 0;
    do {
      const std::size_t size = std::min(piece, bytes.size() - done);
      disk.start({&file, bytes.subspan(done, size), done, Disk::Then::sync_at_once});
      disk.finish();
      done += size;
    } while (done < bytes.size());
    if (!disk.rename(directory_, draft, name)) {
      throw std::system_error(ENOENT, std::generic_category(), "cannot rename " + draft);
    }
  } catch (const std::system_error&) {
    disk.unlink(directory_, draft);
    throw;
  }
  disk.sync_directory(directory_);
}

void DataDir::destroy(Disk& disk) const {
  const std::string removal{removal_name};
  try {
    // This file commits the removal: with it there, the rest is only remains.
    if (list().holds_stream()) disk.create(directory_, removal);
    disk.sync_directory(directory_);
  } catch (const std::system_error& error) {
    // On a full disk, removing the stream is the remedy and must not be refused.
    if (error.code() != std::errc::no_space_on_device &&
        error.code() != std::errc::no_such_file_or_directory)
      throw;
  }
  // A checkpointer that has yet to notice may add a file behind each pass.
  for (;;) {
    for (const std::string& name : list().all) {
      if (name != removal) disk.unlink(directory_, name);
    }
    disk.sync_directory(directory_);
    disk.unlink(directory_, removal);
    struct stat status {};
    if (fstat(directory_.get(), &status) != 0 || status.st_nlink == 0 || rmdir(path_.c_str()) == 0)
      return;
    if (errno == ENOENT) return;
    if (errno != ENOTEMPTY) shm::throw_errno("cannot remove " + quote(path_));
    if (!list().markers.empty()) return;
  }
}

std::size_t read_at(const shm::Descriptor& file, std::span<std::byte> into, std::uint64_t offset) {
  std::size_t done = 0;
  while (done < into.size()) {
    const ssize_t got = pread(file.get(), into.data() + done, into.size() - done,
                              static_cast<off_t>(offset + done));
    if (got == 0) break;
    if (const int error = errno; got < 0 && error != EINTR) {
      throw std::system_error(
          error, std::generic_category(),
          "cannot read " + quote(std::filesystem::read_symlink(file.path()).string()));
    }
    done += got < 0 ? 0 : got;
  }
  return done;
}

std::uint64_t size_of(const shm::Descriptor& file) {
  struct stat status {};
  if (fstat(file.get(), &status) != 0) shm::throw_errno("cannot examine a data file");
  return status.st_size;
}

}  // namespace shmstream::engine
