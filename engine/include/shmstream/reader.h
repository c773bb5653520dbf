#pragma once

#include <shmstream/batch.h>
#include <shmstream/export.h>
#include <shmstream/id.h>

#include <cstddef>
#include <cstdint>
#include <initializer_list>
#include <memory>
#include <optional>
#include <span>

namespace shmstream {

namespace engine {
class Feed;
struct HandleAccess;
}  // namespace engine

/// Where a reader or a group starts.
struct From {
  /// The first entry that the stream holds.
  static From start() { return {Id::min()}; }
  /// The next entry to be appended: Redis's `$`.
  static From end() { return {std::nullopt}; }
  static From after(Id id) { return {id}; }
  static From id(Id id) { return {id == Id::min() ? id : id.previous()}; }
  static From time(Time time) { return id(Id::at(time)); }

  /// The last ID to skip. Nothing means the stream's top ID.
  std::optional<Id> skip = Id::min();
};

enum class Wait : std::uint8_t {
  adaptive,  ///< Spin for some microseconds while that pays, then sleep.
  spin,      ///< Never sleep: the lowest latency, at the price of a core.
  sleep,     ///< Sleep at once.
};

enum class OnGap : std::uint8_t {
  raise,   ///< The read throws GapError.
  report,  ///< The count comes in Batch::missed().
};

/// Wait until `min` entries are there or `timeout` has passed, then return up to `max`.
struct ReadRequest {
  std::size_t min = 1;
  std::size_t max = 1024;
  Timeout timeout = forever;
};

/// What Reader and Consumer share. Cheap, move-only, for one thread at a time.
class SHMSTREAM_API Source {
 public:
  /// Up to `max` entries, as soon as there is one. The batch is false after the timeout.
  /// A long backlog may come in smaller batches than `max`.
  Batch read(std::size_t max, Timeout timeout = forever);
  Batch read(const ReadRequest& request);
  Batch try_read(std::size_t max) { return read(max, Timeout::zero()); }

  /// A descriptor for epoll or Asio, owned by this handle. When it is readable, call try_read()
  /// until the batch is false: that clears it. The first call starts a helper thread.
  [[nodiscard]] int fd();

 protected:
  explicit Source(std::unique_ptr<engine::Feed> feed);
  Source(Source&&) noexcept;
  Source& operator=(Source&&) noexcept;
  ~Source();

  [[nodiscard]] engine::Feed& feed() const { return *feed_; }

 private:
  friend struct engine::HandleAccess;
  std::unique_ptr<engine::Feed> feed_;
};

/// Sleeps until a read from one of `sources` may return something, and gives that one's index.
/// Returns nothing after the timeout. They may be on different streams.
SHMSTREAM_API [[nodiscard]] std::optional<std::size_t> wait_any(std::span<Source* const> sources,
                                                                Timeout timeout = forever);
[[nodiscard]] inline std::optional<std::size_t> wait_any(std::initializer_list<Source*> sources,
                                                         Timeout timeout = forever) {
  return wait_any(std::span{sources.begin(), sources.size()}, timeout);
}

struct ReaderOptions {
  From from = From::start();
  Wait wait = Wait::adaptive;
  OnGap on_gap = OnGap::raise;
  /// Return only entries at or below the durable mark.
  bool durable_only = false;
};

/// Follows a stream in order. It holds nothing back from trims or reuse.
class SHMSTREAM_API Reader : public Source {
 public:
  void seek(From from);

 private:
  friend class Stream;
  using Source::Source;
};

}  // namespace shmstream
