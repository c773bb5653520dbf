#include <fmt/core.h>
#include <linux/io_uring.h>
#include <linux/magic.h>
#include <shmstream/limits.h>
#include <sys/statfs.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <filesystem>
#include <optional>
#include <system_error>

#include "tools/shmctl/status/diagnosis.h"
#include "tools/text/escape.h"
#include "tools/text/units.h"

namespace shmctl {
namespace {

constexpr std::uint64_t default_region_size = std::uint64_t{32} << 20U;
constexpr std::uint64_t low_disk_space = std::uint64_t{256} << 20U;

/// The file system that a directory is on, or would be created on.
struct Volume {
  /// The directory itself, or its nearest parent that exists.
  std::string path;
  std::uint64_t size = 0;
  std::uint64_t free = 0;
  bool in_memory = false;
};

std::string last_system_error() { return std::generic_category().message(errno); }

/// Adds a finding, and returns nothing, if this user cannot work in the directory.
std::optional<Volume> usable_volume(std::filesystem::path path, std::string_view variable,
                                    std::vector<Finding>& findings) {
  while (access(path.c_str(), F_OK) != 0 && path.has_relative_path()) path = path.parent_path();
  struct statfs facts {};
  // The dot makes anything but a directory fail.
  if (access((path / ".").c_str(), R_OK | W_OK | X_OK) != 0 || statfs(path.c_str(), &facts) != 0) {
    const std::string reason = last_system_error();
    const std::string quoted = shell_word(path.string());
    findings.push_back(
        {Finding::Level::problem,
         "permissions",
         "",
         fmt::format("user {} cannot work in {}: {}", getuid(), path.string(), reason),
         {{"See who owns it", "ls -ld " + quoted},
          {fmt::format("Run as that user, give this one access, or set {} to another directory",
                       variable)}}});
    return {};
  }
  const auto block = static_cast<std::uint64_t>(facts.f_bsize);
  return Volume{path.string(), facts.f_blocks * block, facts.f_bavail * block,
                facts.f_type == TMPFS_MAGIC};
}

void check_region_volume(const Volume& volume, std::span<const StreamStatus> statuses,
                         std::vector<Finding>& findings) {
  if (!volume.in_memory) {
    findings.push_back({Finding::Level::warning,
                        "region-dir-on-disk",
                        "",
                        volume.path + " is not a tmpfs, so the kernel's write-back slows appends",
                        {{"Set SHMSTREAM_DIR to a directory in /dev/shm"}}});
  }
  std::uint64_t promised = 0;
  for (const StreamStatus& status : statuses) {
    promised += status.info.memory - std::min(status.info.memory, status.info.memory_reserved);
  }
  const std::uint64_t needed = statuses.empty() ? default_region_size : promised;
  if (volume.free >= needed) return;

  const std::uint64_t enough_mib = 2 * (volume.size - volume.free + needed) >> 20U;
  const bool exhausted = volume.free < shmstream::limits::min_memory;
  findings.push_back(
      {exhausted ? Finding::Level::problem : Finding::Level::warning,
       "small-shm",
       "",
       fmt::format("{} has {} free of {}, but {} {}", volume.path, format_size(volume.free),
                   format_size(volume.size),
                   statuses.empty() ? "a stream may by default grow to" : "its streams may grow by",
                   format_size(needed)),
       {{fmt::format("Enlarge it (for a container: --shm-size={}m)", enough_mib),
         fmt::format(R"sh(mount -o remount,size={}M "$(stat -c %m {})")sh", enough_mib,
                     shell_word(volume.path))},
        {"Or create streams with a smaller --memory"}}});
}

void check_data_volume(const Volume& volume, std::vector<Finding>& findings) {
  if (volume.in_memory) {
    findings.push_back({Finding::Level::warning,
                        "data-dir-in-memory",
                        "",
                        volume.path + " is a tmpfs, so durable streams will not survive a reboot",
                        {{"Set SHMSTREAM_DATA_DIR to a directory on a disk"}}});
  }
  if (volume.free < low_disk_space) {
    findings.push_back(
        {Finding::Level::warning,
         "low-disk",
         "",
         fmt::format("{} has only {} free", volume.path, format_size(volume.free)),
         {{"Free space, or limit streams with `shmctl config`; this shows their sizes",
           "shmctl ls"}}});
  }
}

void check_io_uring(std::vector<Finding>& findings) {
  io_uring_params parameters{};
  const long ring = syscall(SYS_io_uring_setup, 1, &parameters);
  if (ring >= 0) {
    close(static_cast<int>(ring));
    return;
  }
  const std::string reason = last_system_error();
  findings.push_back(
      {Finding::Level::note,
       "io-uring-denied",
       "",
       fmt::format("io_uring is denied here ({}), so checkpoints use pwrite, which is as durable",
                   reason),
       {{"To use it, allow its three calls in the container's seccomp profile; on a host, check",
         "sysctl kernel.io_uring_disabled"}}});
}

}  // namespace

std::vector<Finding> diagnose_host(std::span<const StreamStatus> statuses,
                                   const shmstream::Location& location) {
  const shmstream::Location where = location.resolved();
  std::vector<Finding> findings;
  if (const auto volume = usable_volume(where.dir, "SHMSTREAM_DIR", findings)) {
    check_region_volume(*volume, statuses, findings);
  }
  if (const auto volume = usable_volume(where.data_dir, "SHMSTREAM_DATA_DIR", findings)) {
    check_data_volume(*volume, findings);
  }
  check_io_uring(findings);
  return findings;
}

}  // namespace shmctl
