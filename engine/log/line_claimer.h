#pragma once

// A producer's next chunk lies in cache lines that readers still share. There are two ways to take
// them over. It can fetch each a little ahead of its record, which is quickest within a die. Or it
// can clear the whole chunk, which fetches nothing and is three times quicker across dies. Threads
// move, and no interface tells which case holds, so this times both ways now and then.

#include <algorithm>
#include <array>
#include <cstddef>
#include <cstdint>
#include <cstring>
#include <span>

#include "shm/cpu.h"

namespace shmstream::engine {

class LineClaimer {
 public:
  static constexpr std::size_t bytes_ahead = 2048;

  /// Before `chunk` is filled. `wiped` if a reader has cleared it, and so has it to itself.
  /// `follows` if it extends the last chunk.
  void start(std::span<std::byte> chunk, bool wiped, bool follows) {
    const bool fetched = follows && !cleared_;
    cleared_ = !wiped && chunk.size() >= shm::page && choose_clearing(chunk.size());
    if (cleared_) {
      std::memset(chunk.data(), 0, chunk.size());
    } else if (!fetched) {
      fetch(chunk.data(), chunk.size());
    }
  }

  [[nodiscard]] bool fetches() const { return !cleared_; }
  /// Before each record.
  [[gnu::always_inline]] void keep_ahead(const std::byte* record, std::size_t bytes) const {
    if (!cleared_) fetch(record + bytes_ahead, bytes);
  }

  [[gnu::always_inline]] static void fetch(const std::byte* start, std::size_t bytes) {
    for (std::size_t line = 0; line < std::min(bytes, bytes_ahead); line += shm::cache_line) {
      shm::prefetch_for_write(start + line);
    }
  }

 private:
  static constexpr std::size_t chunks_per_trial = 256;
  /// Of each way. Only the best counts, as a roll-over or the caller may delay any one.
  static constexpr std::size_t samples = 2;

  /// All the time until the next call counts against the way that it chooses.
  bool choose_clearing(std::size_t bytes) {
    if (turn_ <= costs_.size()) time_last_chunk(bytes);
    const bool on_trial = turn_ >= samples && turn_ < costs_.size();
    turn_ = (turn_ + 1) % chunks_per_trial;
    return prefers_clearing_ != on_trial;
  }

  void time_last_chunk(std::size_t next_bytes) {
    const std::uint64_t now = shm::cycles();
    if (turn_ != 0) costs_[turn_ - 1] = (now - started_) * shm::page / bytes_;
    started_ = now;
    bytes_ = next_bytes;
    if (turn_ != costs_.size()) return;
    const std::span costs{costs_};
    if (std::ranges::min(costs.last(samples)) < std::ranges::min(costs.first(samples))) {
      prefers_clearing_ = !prefers_clearing_;
    }
  }

  bool cleared_ = false;
  bool prefers_clearing_ = false;
  std::size_t turn_ = 0;
  std::uint64_t started_ = 0;
  std::size_t bytes_ = 1;
  /// Cycles for a page: the preferred way's samples, then the other's.
  std::array<std::uint64_t, 2 * samples> costs_{};
};

}  // namespace shmstream::engine
