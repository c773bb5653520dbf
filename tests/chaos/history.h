#pragma once

// What each worker records, in memory that outlives it. An intent is written before its call and a
// result after, so a kill leaves at most one call whose outcome is unknown.

#include <fmt/core.h>
#include <shmstream/id.h>

#include <array>
#include <atomic>
#include <chrono>
#include <cstdint>
#include <span>
#include <stdexcept>

#include "tests/support/sample.h"

namespace chaos {

using shmstream::Id;
using shmstream::test::Tag;
using Clock = std::chrono::steady_clock;

template <class... Args>
[[noreturn]] void violation(fmt::format_string<Args...> format, Args&&... args) {
  throw std::runtime_error(fmt::format(format, std::forward<Args>(args)...));
}

struct Event {
  enum class Kind : std::uint32_t {
    appending,       ///< `count` samples from `tag` on, whole or not at all.
    appending_some,  ///< The same, but any first few may land.
    appending_once,  ///< `tag`, idempotently. It is repeated until it has a result.
    appended,        ///< `tag` has `id`.
    refused,         ///< `count` samples from `tag` on found no room.
    started,         ///< A reader, after `id`. `count` is 1 if nothing after that was trimmed yet.
    reading,
    received,  ///< `id`, for the `count`th time. `tag` is zero if its data was gone.
    missed,    ///< `count` entries.
    acking,    ///< What it received since `reading`.
    acked,     ///< `count` of those.
    nacking,
    closing,
    erasing,  ///< `id`.
    drained,  ///< A reader has seen the end of the finished stream.
    died,     ///< No sooner than `at`.
  };

  Kind kind;
  std::uint32_t count = 0;
  Id id{};
  Tag tag = 0;
  Clock::time_point at = Clock::now();
};

/// Written by one process at a time: the worker, or the supervisor once that is dead.
class History {
 public:
  void record(const Event& event) {
    const std::size_t size = size_.load(std::memory_order_relaxed);
    if (size == events_.size()) violation("a history is full");
    events_[size] = event;
    size_.store(size + 1, std::memory_order_release);
  }

  [[nodiscard]] std::span<const Event> events() const {
    return {events_.data(), size_.load(std::memory_order_acquire)};
  }

  /// The latest event for which `match` holds, or null.
  template <class Match>
  [[nodiscard]] const Event* latest(Match&& match) const {
    for (std::size_t index = events().size(); index-- != 0;) {
      if (match(events_[index])) return &events_[index];
    }
    return nullptr;
  }

  /// When the worker's timer will kill it, or zero.
  std::atomic<Clock::time_point> doomed_at;

 private:
  std::atomic<std::size_t> size_;
  std::array<Event, std::size_t{1} << 22U> events_;
};

}  // namespace chaos
