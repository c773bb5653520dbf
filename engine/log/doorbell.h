#pragma once

#include <chrono>
#include <cstdint>
#include <memory>
#include <mutex>
#include <optional>
#include <thread>

#include "engine/log/session.h"
#include "shm/descriptor.h"
#include "shm/signal.h"

namespace shmstream::engine {

/// A waker that dies between its swap and its wake leaves sleepers asleep for this long at most.
inline constexpr Timeout slow_tick = std::chrono::milliseconds{100};

/// What a waiting reader has seen.
struct Sighting {
  Position position{};
  std::uint64_t events = 0;
  /// Compare the position with the durable mark, not with the tail.
  bool durable_only = false;
};

/// Makes an eventfd readable when a stream changes. A futex cannot be polled, so a thread waits.
class Doorbell {
 public:
  explicit Doorbell(std::shared_ptr<Host> host);
  ~Doorbell();

  /// Replaces a doorbell that was inherited through a fork, and so has no thread.
  static void renew_after_fork(std::unique_ptr<Doorbell>& doorbell);
  /// Destroys a doorbell, unless it was inherited.
  static void discard(std::unique_ptr<Doorbell>& doorbell);

  [[nodiscard]] int fd() const { return event_.get(); }

  /// Clears the descriptor until the stream goes beyond `seen`, or `due` has passed.
  void arm(Sighting seen, Timeout due);
  void arm_at_tail();

 private:
  void run();
  void ring();

  std::shared_ptr<Host> host_;
  /// Guards the session too.
  std::mutex mutex_;
  Session session_;
  shm::Descriptor event_;
  shm::Signal changed_;
  std::optional<Sighting> armed_;
  shm::Deadline due_{forever};
  bool stopping_ = false;
  std::thread thread_;
};

}  // namespace shmstream::engine
