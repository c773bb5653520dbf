#include "tests/durability/recorder.h"

#include <fcntl.h>
#include <sys/stat.h>

#include "engine/api/opening.h"
#include "engine/region/region_file.h"
#include "tests/durability/helpers.h"

namespace shmstream::test {
namespace {

/// Zero if there is no such file. Without a name, it is the descriptor's own.
ino_t inode_at(int descriptor, const std::string& name = "") {
  struct stat status {};
  return fstatat(descriptor, name.c_str(), &status, AT_EMPTY_PATH) == 0 ? status.st_ino : 0;
}

}  // namespace

class Recorder::RecordingDisk final : public engine::Disk {
 public:
  using Kind = DiskCall::Kind;

  explicit RecordingDisk(Recorder& recorder) : recorder_(recorder) {}

  // As with io_uring, nothing is certain until finish().
  void start(const Write& write) override { under_way_.push_back(write); }
  void finish() override {
    for (const Write& write : std::exchange(under_way_, {})) Disk::start(write);
  }

  std::size_t write_some(const shm::Descriptor& file, std::span<const std::byte> bytes,
                         std::uint64_t offset) override {
    std::size_t written = 0;
    record(Kind::write, file, [&](DiskCall& call, Fault fault) {
      written = Disk::write_some(
          file, fault.short_write ? bytes.first((bytes.size() + 1) / 2) : bytes, offset);
      call.offset = offset;
      call.bytes.assign(reinterpret_cast<const char*>(bytes.data()), written);
    });
    return written;
  }

  void sync_data(const shm::Descriptor& file) override {
    record(Kind::sync, file, [](DiskCall&, Fault) {});
  }

  void sync_directory(const shm::Descriptor& directory) override {
    const std::filesystem::path path = std::filesystem::read_symlink(directory.path());
    const bool parent = path == recorder_.location().data_dir;
    if (!parent && path.parent_path() != recorder_.location().data_dir) return;
    record(parent ? Kind::sync_parent : Kind::sync_directory, directory, [](DiskCall&, Fault) {});
  }

  void truncate(const shm::Descriptor& file, std::uint64_t size) override {
    record(Kind::truncate, file, [&](DiskCall& call, Fault) {
      Disk::truncate(file, size);
      call.offset = size;
    });
  }

  shm::Descriptor create(const shm::Descriptor& directory, const std::string& name) override {
    shm::Descriptor file;
    record(Kind::create, directory, [&](DiskCall& call, Fault) {
      const bool fresh = inode_at(directory.get(), name) == 0;
      file = Disk::create(directory, name);
      std::size_t& number = recorder_.file_of_inode_[inode_at(file.get())];
      if (fresh) number = recorder_.files_made_++;
      call.file = number;
      call.name = name;
    });
    return file;
  }

  bool rename(const shm::Descriptor& directory, const std::string& from,
              const std::string& to) override {
    bool found = false;
    record(Kind::rename, directory, [&](DiskCall& call, Fault) {
      const std::size_t file = recorder_.file_of_inode_[inode_at(directory.get(), from)];
      found = Disk::rename(directory, from, to);
      call = {found ? Kind::rename : Kind::no_effect, file, 0, "", from, to};
    });
    return found;
  }

  bool unlink(const shm::Descriptor& directory, const std::string& name) override {
    bool found = false;
    record(Kind::unlink, directory, [&](DiskCall& call, Fault) {
      found = Disk::unlink(directory, name);
      call.name = name;
    });
    return found;
  }

  std::uint64_t free_space(const shm::Descriptor& directory) override {
    record(Kind::no_effect, directory, [](DiskCall&, Fault) {});
    return std::uint64_t{1} << 40U;
  }

 private:
  template <class Act>
  void record(Kind kind, const shm::Descriptor& target, Act&& act) {
    const Fault fault = recorder_.hook_ ? recorder_.hook_(kind) : Fault{};
    const std::scoped_lock lock(recorder_.mutex_);
    Step step{recorder_.mark(), {kind, recorder_.file_of_inode_[inode_at(target.get())]}};
    if (fault.error == 0) {
      act(step.call, fault);
    } else {
      step.call.kind = kind == Kind::sync ? Kind::failed_sync : Kind::no_effect;
    }
    recorder_.steps_.push_back(std::move(step));
    if (fault.error != 0) throw std::system_error(fault.error, std::generic_category(), "injected");
  }

  Recorder& recorder_;
  std::vector<Write> under_way_;
};

Recorder::Recorder(Platter start, Hook hook)
    : start_(std::move(start)), hook_(std::move(hook)), files_made_(start_.files_made()) {
  const std::filesystem::path directory = site_.directory();
  for (const auto& [name, file] : start_.names()) {
    write_file(directory / name, start_.contents(file));
    file_of_inode_[inode_at(AT_FDCWD, directory / name)] = file;
  }
}

engine::DiskFactory Recorder::disks() {
  return [this](IoMethod) { return std::make_unique<RecordingDisk>(*this); };
}

std::optional<Stream> Recorder::open(const Options& options) {
  const std::shared_ptr<engine::Attachment> attachment =
      engine::open_stream(Site::stream_name, site_.options(options), disks());
  if (!attachment) return std::nullopt;
  const std::string& path = attachment->region().path();
  const std::scoped_lock lock(mutex_);
  region_ = engine::Region::attach(Site::stream_name, path, engine::open_region_file(path));
  return engine::HandleAccess::stream(attachment);
}

void Recorder::remove() { engine::remove_stream(Site::stream_name, location(), disks()); }

Id Recorder::mark() const {
  if (!region_) return {};
  return shm::Transaction(region_->heap(), shm::Presence::nobody).run([](shm::Transaction& tx) {
    return tx.get(engine::mark_root).id;
  });
}

Moment Recorder::now() const {
  const std::scoped_lock lock(mutex_);
  return steps_.size();
}

std::vector<Recorder::Step> Recorder::steps() const {
  const std::scoped_lock lock(mutex_);
  std::vector<Step> steps = steps_;
  steps.push_back({mark(), {}});
  return steps;
}

}  // namespace shmstream::test
