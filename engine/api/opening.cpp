#include "engine/api/opening.h"

#include <fcntl.h>
#include <linux/magic.h>
#include <sys/vfs.h>

#include <thread>

#include "engine/api/binding.h"
#include "engine/api/settings.h"
#include "engine/group/groups.h"
#include "engine/log/rollover.h"
#include "engine/region/paths.h"
#include "engine/region/region_file.h"
#include "engine/store/marker.h"
#include "engine/store/recovery.h"

namespace shmstream::engine {
namespace {

using namespace std::chrono_literals;

std::uint64_t this_boot() {
  std::array<char, 64> text{};
  const shm::Descriptor file(open("/proc/sys/kernel/random/boot_id", O_RDONLY | O_CLOEXEC));
  return file && read(file.get(), text.data(), text.size()) > 0
             ? shm::Digest::of({text.data(), text.size()}).low
             : 0;
}

/// Where the regions' directory outlives a reboot, its files hold whatever the kernel last wrote.
/// Ask before attaching: two openers must not take each other for proof that the region is in use.
bool outlived_its_boot(const Region& region) {
  // A tmpfs cannot, and some containers have a boot ID of their own.
  struct statfs system {};
  if (fstatfs(region.mapping().file().get(), &system) == 0 && system.f_type == TMPFS_MAGIC)
    return false;
  const std::uint64_t boot = this_boot();
  return boot != 0 && region.charter().boot != 0 && boot != region.charter().boot &&
         !region.mapping().others_alive(shm::Presence::departed);
}

class Opener {
 public:
  Opener(std::string_view name, Options options, const DiskFactory& disks)
      : name_(name),
        options_(std::move(options)),
        paths_(name, options_.location),
        disks_(disks),
        disk_(disks(IoMethod::pwrite)) {
    options_.location = options_.location.resolved();
  }

  std::shared_ptr<Attachment> open() {
    for (;;) {
      bool created = false;
      std::shared_ptr<Attachment> attachment = attach();
      if (!attachment) {
        const std::optional<DataDir> directory = DataDir::open(paths_.data);
        if (directory && directory->list().holds_stream()) {
          attachment = try_to_rebuild(*directory);
        } else {
          if (directory) clear_remains(*directory);
          if (options_.create == Create::never) return nullptr;
          if (directory && wait_for_writer(*directory)) continue;
          attachment = build(Snapshot{facts_for(name_, options_), {}, {}, {}, {}}, 0, 0);
          created = true;
        }
      }
      if (attachment && settle(*attachment, created)) return attachment;
    }
  }

  bool remove() {
    std::shared_ptr<Attachment> attachment;
    try {
      attachment = open();
      if (!attachment) return false;
      close_log(*Attachment::Lease(*attachment), Fate::removed);
      finish_removal(*attachment);
      return true;
    } catch (const Error& error) {
      if (error.code() == Errc::permission || error.code() == Errc::busy ||
          error.code() == Errc::mismatch)
        throw;
    }
    // It cannot be opened, so its files just go.
    const shm::Descriptor file = open_region_file(paths_.region);
    if (const std::optional<DataDir> directory = DataDir::open(paths_.data))
      directory->destroy(*disk_);
    if (file) unlink_region_file(paths_.region, file);
    return true;
  }

 private:
  std::shared_ptr<Attachment> attach() {
    while (shm::Descriptor file = open_region_file(paths_.region)) {
      std::unique_ptr<Region> region = Region::attach(name_, paths_.region, std::move(file));
      if (!outlived_its_boot(*region))
        return std::make_shared<Attachment>(std::move(region), options_, disks_);
      unlink_region_file(paths_.region, region->mapping().file());
    }
    return nullptr;
  }

  /// Null if another process published a region first.
  std::shared_ptr<Attachment> build(const Snapshot& snapshot, std::uint64_t predecessor,
                                    std::uint64_t source) {
    Charter charter{};
    charter.settings = charter.chosen = snapshot.facts.settings;
    charter.instance = random_number();
    charter.predecessor = predecessor;
    charter.source = source;
    charter.identity = snapshot.facts.identity;
    charter.boot = this_boot();
    if (paths_.data.size() >= charter.data_path.size())
      fail(name_, Errc::invalid_argument, "its data directory's path is too long");
    paths_.data.copy(charter.data_path.data(), paths_.data.size());
    const std::shared_ptr<Attachment> attachment = draft(charter, snapshot);
    const Region& region = attachment->region();
    if (region.durable()) {
      make_directory(parent_of(paths_.data), charter.settings);
      region.header().checkpoint.data_parent.store(directory_identity(parent_of(paths_.data)),
                                                   std::memory_order_relaxed);
    }
    return region.publish() ? attachment : nullptr;
  }

  /// A snapshot is of no single moment, so it can hold more than the heap ever did at once.
  std::shared_ptr<Attachment> draft(Charter charter, const Snapshot& snapshot) {
    for (;;) {
      std::unique_ptr<Region> region = Region::draft(name_, paths_.region, charter);
      if (options_.prefault) region->prefault();
      auto attachment = std::make_shared<Attachment>(std::move(region), options_, disks_);
      try {
        restore(*Attachment::Lease(*attachment), snapshot);
        return attachment;
      } catch (const Error& error) {
        if (error.code() != Errc::limit) throw;
      }
      const std::uint64_t more = charter.settings.state_memory / 4;
      charter.settings.state_memory += more;
      // A larger region has more journals, which must not come out of the log.
      charter.settings.memory += more + more / 2;
    }
  }

  std::shared_ptr<Attachment> try_to_rebuild(const DataDir& directory) {
    try {
      return rebuild(directory);
    } catch (const std::exception&) {
      // Files change under an opener that another has overtaken, and that is no damage.
      if (open_region_file(paths_.region) || !directory.list().holds_stream()) return nullptr;
      throw;
    }
  }

  std::shared_ptr<Attachment> rebuild(const DataDir& directory) {
    // Taken first: a writer that is gone by the time it is looked for has changed this, if
    // anything.
    const std::uint64_t source = fingerprint(directory);
    const std::vector<std::uint64_t> markers = directory.list().markers;
    if (wait_for_writer(directory)) return nullptr;
    const Snapshot snapshot = recover(name_, directory, *disk_);
    return build(snapshot, markers.empty() ? 0 : markers.front(), source);
  }

  /// False if there is none.
  bool wait_for_writer(const DataDir& directory) {
    if (!MarkerLock::held_against(directory, 0)) return false;
    // Either a region has just been published, or an orphaned one is making its last checkpoint.
    if (patience_.passed()) {
      fail(name_, Errc::busy,
           fmt::format("{} is being written from a region other than {}; set SHMSTREAM_DIR as "
                       "that process has it, or end or resume that process",
                       quote(directory.path()), quote(paths_.region)));
    }
    std::this_thread::sleep_for(2ms);
    return true;
  }

  void clear_remains(const DataDir& directory) {
    // Anything else may be a directory that is being made right now.
    if (directory.list().removed) {
      directory.destroy(*disk_);
    } else {
      rmdir(directory.path().c_str());
    }
  }

  void finish_removal(Attachment& attachment) {
    const Region& region = attachment.region();
    if (region.durable()) destroy_data(region, paths_.data, *disk_);
    unlink_region_file(paths_.region, region.mapping().file());
  }

  /// Finishes what is left to do for a published region. False if it has had to go.
  bool settle(Attachment& attachment, bool created) {
    const Region& region = attachment.region();
    const Attachment::Lease session(attachment);
    if (region.durable() && session->read(bounds_root).fate == Fate::open) {
      try {
        bind_directory(attachment, *session, paths_.data, *disk_);
      } catch (...) {
        // A stream that could not be made must not be left half there.
        if (created && region.header().checkpoint.binding.load(std::memory_order_seq_cst) ==
                           Binding::undecided) {
          close_log(*session, Fate::removed);
          finish_removal(attachment);
        }
        throw;
      }
    }
    if (const Fate fate = session->read(bounds_root).fate; fate != Fate::open) {
      close_log(*session, fate);
      if (fate == Fate::removed) finish_removal(attachment);
      unlink_region_file(paths_.region, region.mapping().file());
      return false;
    }
    if (options_.create == Create::exclusive && !created)
      fail(name_, Errc::exists, "it exists already");
    check_agreement(name_, options_, region.charter().chosen, session->read(limits_root));
    sweep_groups(*session);
    if (options_.prefault && !created) region.prefault();
    return true;
  }

  std::string_view name_;
  Options options_;
  Paths paths_;
  const DiskFactory& disks_;
  std::unique_ptr<Disk> disk_;
  shm::Deadline patience_{3s};
};

}  // namespace

std::shared_ptr<Attachment> open_stream(std::string_view name, Options options,
                                        const DiskFactory& disks) {
  return with_system_errors(name, [&] { return Opener(name, std::move(options), disks).open(); });
}

bool remove_stream(std::string_view name, const Location& location, const DiskFactory& disks) {
  return with_system_errors(name, [&] {
    sweep_region_files(location.resolved().dir);
    return Opener(name, {.location = location, .create = Create::never, .checkpoint = false}, disks)
        .remove();
  });
}

}  // namespace shmstream::engine
