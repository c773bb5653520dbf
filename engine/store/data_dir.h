#pragma once

// A durable stream's directory. docs/formats.md describes each kind of file.

#include <compare>
#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "engine/region/layout.h"
#include "engine/store/disk.h"

namespace shmstream::engine {

/// Any change to what is on disk raises this, and comes with a way to read the old.
inline constexpr std::uint32_t disk_version = 1;

/// Names a log file. An epoch creates only files of its own.
struct FileKey {
  std::uint32_t epoch = 0;
  std::uint32_t serial = 0;

  [[nodiscard]] std::string name() const;
  friend auto operator<=>(const FileKey&, const FileKey&) = default;
};

std::string state_name(std::uint32_t epoch);
std::string marker_name(std::uint64_t instance);
std::string ceiling_name(std::uint64_t ms);
inline constexpr std::string_view removal_name = "removed";
inline constexpr std::string_view damaged_prefix = "damaged-";

/// What a directory held at one time, by kind. The lists are in rising order.
struct Listing {
  struct Ceiling {
    std::uint64_t ms;
    std::string name;
    friend auto operator<=>(const Ceiling&, const Ceiling&) = default;
  };
  struct Draft {
    std::uint32_t epoch;
    std::string name;
  };

  std::vector<std::string> all;
  std::vector<FileKey> logs;
  std::vector<std::uint32_t> states;
  /// State files that were never finished.
  std::vector<Draft> drafts;
  std::vector<std::uint64_t> markers;
  std::vector<Ceiling> ceilings;
  bool removed = false;

  /// False for the remains of a creation or a removal.
  [[nodiscard]] bool holds_stream() const { return !removed && (!logs.empty() || !states.empty()); }
};

/// All access is relative to one descriptor, so a late caller cannot touch a later directory of the
/// same name. Thread-safe.
class DataDir {
 public:
  /// Nothing if there is no such directory.
  static std::optional<DataDir> open(const std::string& path);

  [[nodiscard]] const std::string& path() const { return path_; }
  [[nodiscard]] std::string path_of(const std::string& name) const { return path_ + "/" + name; }
  [[nodiscard]] const shm::Descriptor& descriptor() const { return directory_; }

  [[nodiscard]] Listing list() const;
  /// Nothing if there is no such file.
  [[nodiscard]] std::optional<std::uint64_t> inode_of(const std::string& name) const;
  [[nodiscard]] bool has(const std::string& name) const { return inode_of(name).has_value(); }
  /// Not valid if there is no such file.
  [[nodiscard]] shm::Descriptor open_file(const std::string& name, bool writable = false) const;

  shm::Descriptor create(Disk& disk, const std::string& name, const Settings& settings) const;
  /// Makes `name` hold `bytes`, durably, or else leaves it as it was.
  void replace(Disk& disk, const std::string& name, std::span<const std::byte> bytes,
               const Settings& settings) const;
  /// Deletes the stream's data and the directory. Anyone may finish what a kill left of this.
  void destroy(Disk& disk) const;

 private:
  DataDir(std::string path, shm::Descriptor directory)
      : path_(std::move(path)), directory_(std::move(directory)) {}

  std::string path_;
  shm::Descriptor directory_;
};

/// Reads as much of `into` as the file has, and returns how much that was.
std::size_t read_at(const shm::Descriptor& file, std::span<std::byte> into, std::uint64_t offset);
std::uint64_t size_of(const shm::Descriptor& file);

}  // namespace shmstream::engine
