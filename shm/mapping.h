#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>

#include "shm/descriptor.h"

namespace boost::interprocess {
class mapped_region;
}

namespace shmstream::shm {

/// A process's number in one region. Numbers are never reused; each has a LifeLock on that byte.
enum class Presence : std::uint64_t {
  nobody = 0,
  /// Stands for a process that is known to be dead.
  departed = 1,
  first = 2,
};

/// A sparse file, mapped whole and shared.
///
/// Touching a page that a full tmpfs cannot supply raises SIGBUS. So a range is reserved before
/// anything in the region points to it.
class Mapping {
 public:
  Mapping(Descriptor file, std::uint64_t size);
  Mapping(const Mapping&) = delete;
  Mapping& operator=(const Mapping&) = delete;
  ~Mapping();

  template <class T = std::byte>
  [[nodiscard]] T* at(std::uint64_t offset) const {
    return reinterpret_cast<T*>(base_ + offset);
  }

  /// Takes the range's pages from the file system and maps them. False if it has none to give.
  /// No byte changes, so any process may do this at any time.
  [[nodiscard]] bool reserve(const void* start, std::size_t size) const;

  [[nodiscard]] bool alive(Presence process) const;
  /// Whether any process but `me` has the file open as a region.
  [[nodiscard]] bool others_alive(Presence me) const;
  [[nodiscard]] const Descriptor& file() const { return file_; }
  /// Whether the file still has a name.
  [[nodiscard]] bool linked() const;
  [[nodiscard]] std::uint64_t reserved_bytes() const;

 private:
  Descriptor file_;
  std::unique_ptr<boost::interprocess::mapped_region> region_;
  std::byte* base_;
};

}  // namespace shmstream::shm
