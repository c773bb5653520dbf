#pragma once

// A model of one data directory that knows what has been synced, and so what a power loss may do.

#include <cstdint>
#include <map>
#include <random>
#include <string>
#include <vector>

namespace shmstream::test {

/// One call on a Disk.
struct DiskCall {
  enum class Kind : std::uint8_t {
    write,
    truncate,
    sync,
    failed_sync,
    create,
    rename,
    unlink,
    sync_directory,
    sync_parent,
    no_effect
  };

  Kind kind = Kind::no_effect;
  /// Files are numbered as they are created.
  std::size_t file = 0;
  std::uint64_t offset = 0;
  std::string bytes{};
  std::string name{};
  std::string new_name{};
};

/// What becomes of the changes that were not synced.
enum class Loss : std::uint8_t {
  all,
  contents,  ///< Names and sizes survive, and the files hold zeros.
  some,      ///< Each sector and each change of a name has its own fate.
  none,
};

class Platter {
 public:
  void apply(const DiskCall& call);
  [[nodiscard]] Platter after_power_loss(Loss loss, std::mt19937& random) const;

  /// The directory as a running system sees it.
  [[nodiscard]] const std::map<std::string, std::size_t>& names() const { return names_; }
  [[nodiscard]] std::string contents(std::size_t file) const;
  [[nodiscard]] std::size_t files_made() const { return files_.size(); }
  [[nodiscard]] bool all_synced() const;

 private:
  struct File {
    std::string synced;
    std::vector<DiskCall> unsynced;
  };

  std::vector<File> files_;
  std::map<std::string, std::size_t> names_;
  std::map<std::string, std::size_t> synced_names_;
  std::vector<DiskCall> unsynced_names_;
  /// Whether the directory's own name is durable.
  bool anchored_ = false;
};

}  // namespace shmstream::test
