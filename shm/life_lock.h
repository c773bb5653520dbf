#pragma once

#include <cstdint>

#include "shm/descriptor.h"
#include "shm/fork_mark.h"

namespace shmstream::shm {

/// Proof that a process lives: a shared open-file-description lock on one byte of a file.
///
/// It holds while the process is stopped, means the same in every PID namespace, and drops after a
/// dying process's last store. Only a mapping that children do not inherit keeps the description
/// open, so a forked child cannot keep its parent alive.
class LifeLock {
 public:
  LifeLock(const Descriptor& file, std::uint64_t byte);
  LifeLock(const LifeLock&) = delete;
  LifeLock& operator=(const LifeLock&) = delete;
  ~LifeLock();

  /// Whether any LifeLock, in this process or another, holds one of `count` bytes. A count of zero
  /// means all that follow.
  static bool held(const Descriptor& file, std::uint64_t byte, std::uint64_t count = 1);

 private:
  ForkMark process_;
  void* mapping_;
};

}  // namespace shmstream::shm
