#include "engine/region/region.h"

#include <fcntl.h>
#include <shmstream/limits.h>
#include <sys/stat.h>
#include <sys/statvfs.h>

#include "engine/region/paths.h"

namespace shmstream::engine {
namespace {

std::string describe_space(const shm::Descriptor& file, const std::string& path) {
  struct statvfs space {};
  fstatvfs(file.get(), &space);
  return fmt::format(
      "the file system of {} holds {} and has {} free; enlarge it (in Docker, "
      "--shm-size), free some of it, or ask for less memory",
      quote(parent_of(path)), format_bytes(space.f_blocks * space.f_frsize),
      format_bytes(space.f_bavail * space.f_frsize));
}

[[noreturn]] void refuse_space(std::string_view name, const std::string& path,
                               const shm::Descriptor& file, std::uint64_t memory) {
  fail(name, Errc::full,
       fmt::format("it asks for {} of memory, but {}", format_bytes(memory),
                   describe_space(file, path)));
}

}  // namespace

Region::Region(std::string_view name, std::string path, shm::Descriptor file,
               const Charter& charter)
    : name_(name),
      path_(std::move(path)),
      charter_(charter),
      geometry_(name, charter.settings),
      mapping_(std::move(file), charter.settings.memory),
      header_(*mapping_.at<Header>(0)),
      heap_{mapping_,
            *this,
            header_.heap,
            {mapping_.at<shm::Journal>(geometry_.journals), geometry_.journal_count},
            {mapping_.at<shm::Record>(geometry_.heap), geometry_.record_count},
            geometry_.fixed_records},
      seats_(mapping_, {mapping_.at<shm::Seat>(geometry_.seats), limits::handles},
             header_.seats_used) {}

std::unique_ptr<Region> Region::attach(std::string_view name, const std::string& path,
                                       shm::Descriptor file) {
  const auto refuse = [&](Errc code, std::string_view what) {
    engine::fail(name, code,
                 fmt::format("{} {}; move the file away, or remove the stream", quote(path), what));
  };
  Charter charter{};
  struct stat status {};
  if (fstat(file.get(), &status) != 0) shm::throw_errno("cannot examine " + quote(path));
  const ssize_t got = pread(file.get(), &charter, sizeof charter, 0);
  if (status.st_size == 0) refuse(Errc::damaged, "is empty, not a shmstream region");
  if (charter.magic != region_magic) refuse(Errc::damaged, "is not a shmstream region");
  const bool whole_charter = got == sizeof charter;
  if (whole_charter && charter.version != region_version) {
    refuse(Errc::version,
           fmt::format("has region format version {}, and this library has version {}",
                       charter.version, region_version));
  }
  if (whole_charter &&
      (charter.checksum != charter.compute_checksum() || charter.data_path.back() != '\0')) {
    refuse(Errc::damaged, "has a damaged header");
  }
  if (!whole_charter || static_cast<std::uint64_t>(status.st_size) < charter.settings.memory) {
    refuse(Errc::damaged,
           fmt::format("is truncated: only {} of it are left", format_bytes(status.st_size)));
  }
  return std::make_unique<Region>(name, path, std::move(file), charter);
}

std::unique_ptr<Region> Region::draft(std::string_view name, const std::string& path,
                                      Charter charter) {
  charter.magic = region_magic;
  charter.version = region_version;
  charter.checksum = charter.compute_checksum();
  const std::uint64_t memory = charter.settings.memory;
  const Geometry geometry(name, charter.settings);

  const std::string directory = parent_of(path);
  make_directory(directory, charter.settings);
  // Until it is linked, a kill leaves nothing behind and nobody can see it half made.
  shm::Descriptor file(open(directory.c_str(), O_TMPFILE | O_RDWR | O_CLOEXEC, S_IRUSR | S_IWUSR));
  struct statvfs space {};
  if (!file || fstatvfs(file.get(), &space) != 0 ||
      ftruncate(file.get(), static_cast<off_t>(memory)) != 0) {
    shm::throw_errno("cannot create a region in " + quote(directory));
  }
  set_ownership(file, charter.settings, false);
  if (space.f_blocks != 0 && space.f_blocks * space.f_frsize < memory) {
    refuse_space(name, path, file, memory);
  }

  auto region = std::make_unique<Region>(name, path, std::move(file), charter);
  const shm::Mapping& mapping = region->mapping_;
  if (!mapping.reserve(mapping.at(0), header_bytes + shm::page) ||
      !mapping.reserve(mapping.at(geometry.journals), sizeof(shm::Journal)) ||
      !mapping.reserve(mapping.at(geometry.heap), geometry.fixed_records * sizeof(shm::Record))) {
    refuse_space(name, path, mapping.file(), memory);
  }
  Header& header = region->header_;
  header.charter = charter;
  header.heap.journals[0].reserved.store(1, std::memory_order_relaxed);
  constexpr std::uint32_t records_per_page = shm::page / sizeof(shm::Record);
  header.heap.reserved.store(geometry.fixed_records / records_per_page * records_per_page,
                             std::memory_order_relaxed);
  header.presences.store(static_cast<std::uint64_t>(shm::Presence::first),
                         std::memory_order_relaxed);
  return region;
}

bool Region::publish() const {
  const std::string source = mapping_.file().path();
  if (linkat(AT_FDCWD, source.c_str(), AT_FDCWD, path_.c_str(), AT_SYMLINK_FOLLOW) == 0)
    return true;
  if (errno != EEXIST) shm::throw_errno("cannot create " + quote(path_));
  return false;
}

void Region::prefault() const {
  const std::uint64_t memory = charter_.settings.memory;
  if (!mapping_.reserve(mapping_.at(0), memory))
    refuse_space(name_, path_, mapping_.file(), memory);
  shm::raise(header_.heap.reserved, geometry_.record_count);
  for (auto& journal : header_.heap.journals) journal.reserved.store(1, std::memory_order_release);
  header_.prefaulted.store(1, std::memory_order_release);
}

std::byte* Region::block(std::uint32_t index) const {
  if (index >= geometry_.block_count) damaged("a block lies outside it");
  return mapping_.at(geometry_.blocks + std::uint64_t{index} * geometry_.block_size);
}

void Region::fail(Errc code, std::string_view cause) const { engine::fail(name_, code, cause); }

void Region::damaged(std::string_view what) const {
  fail(Errc::damaged,
       fmt::format("the region {} is damaged: {}; {}", quote(path_), what,
                   durable() ? "close the stream everywhere and delete that file, to rebuild it "
                               "from disk"
                             : "remove the stream"));
}

bool Region::host_has_room() const {
  struct statvfs space {};
  // One that has no limit reports no blocks.
  return header_.prefaulted.load(std::memory_order_acquire) != 0 ||
         fstatvfs(mapping_.file().get(), &space) != 0 || space.f_blocks == 0 ||
         space.f_bavail * space.f_frsize >= geometry_.block_size;
}

std::string Region::host_is_full() const {
  return "the region cannot grow: " + describe_space(mapping_.file(), path_);
}

void Region::exhausted(bool host) const {
  if (host) fail(Errc::full, host_is_full());
  fail(Errc::limit,
       fmt::format(
           "its {} of state memory are used up by pending entries, deletions, names or dedup "
           "keys; ack or trim some, or create the stream with more memory",
           format_bytes(charter_.settings.state_memory)));
}

}  // namespace shmstream::engine
