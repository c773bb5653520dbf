#pragma once

#include <shmstream/export.h>

#include <memory>

namespace shmstream {

namespace engine {
class Doorbell;
}

/// Tells an event loop that a stream changed: an append, a nack, a moved cursor, a destroyed group
/// or the stream's removal. It runs one helper thread.
///
///     watch.arm();              // first
///     if (!look()) poll(fd);    // then look, so that no change is missed
class SHMSTREAM_API Watch {
 public:
  Watch(Watch&&) noexcept;
  Watch& operator=(Watch&&) noexcept;
  ~Watch();

  /// Owned by the watch. Do not read it.
  [[nodiscard]] int fd() const;

  /// Clears the descriptor. It becomes readable at the first change after this call.
  void arm();

 private:
  friend class Stream;
  explicit Watch(std::unique_ptr<engine::Doorbell> doorbell);

  std::unique_ptr<engine::Doorbell> doorbell_;
};

}  // namespace shmstream
