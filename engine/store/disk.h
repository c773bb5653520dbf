#pragma once

// Every call that changes the data directory goes through a Disk, so that tests can fail each one,
// or cut the power between any two. Failures throw std::system_error.

#include <shmstream/options.h>

#include <cstddef>
#include <cstdint>
#include <functional>
#include <memory>
#include <span>
#include <string>

#include "shm/descriptor.h"

namespace shmstream::engine {

/// For one thread. This class is the plain system calls.
class Disk {
 public:
  enum class Then : std::uint8_t {
    sync,
    /// Someone waits for just this write, so handing it to another thread would only delay it.
    sync_at_once,
    /// The sync of a later write will cover this one.
    write_more,
  };

  struct Write {
    const shm::Descriptor* file = nullptr;
    std::span<const std::byte> bytes;
    std::uint64_t offset = 0;
    Then then = Then::sync;
  };

  virtual ~Disk() = default;

  [[nodiscard]] virtual IoMethod method() const { return IoMethod::pwrite; }

  /// Starts a write, and its fdatasync. Its bytes must stay in place until finish(). One is under
  /// way at a time.
  virtual void start(const Write& write);
  /// Waits for the write under way, if any: for all of it, and for its sync.
  virtual void finish() {}

  /// May write less than all.
  virtual std::size_t write_some(const shm::Descriptor& file, std::span<const std::byte> bytes,
                                 std::uint64_t offset);
  virtual void sync_data(const shm::Descriptor& file);
  virtual void sync_directory(const shm::Descriptor& directory);
  virtual void truncate(const shm::Descriptor& file, std::uint64_t size);
  /// Creates an empty file, or empties the one that is there.
  virtual shm::Descriptor create(const shm::Descriptor& directory, const std::string& name);
  /// These two return false if there is no such file.
  virtual bool rename(const shm::Descriptor& directory, const std::string& from,
                      const std::string& to);
  virtual bool unlink(const shm::Descriptor& directory, const std::string& name);
  virtual std::uint64_t free_space(const shm::Descriptor& directory);
};

using DiskFactory = std::function<std::unique_ptr<Disk>(IoMethod)>;

/// Where the kernel denies io_uring, as in a default Docker container, this gives the plain calls.
std::unique_ptr<Disk> make_disk(IoMethod method);

}  // namespace shmstream::engine
