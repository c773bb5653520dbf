#pragma once

// Seats and hazard pins. A handle sits in one seat and pins the blocks that it is using.
//
// 1. Only a seat's owner writes to it. Ownership changes by a swap from nobody or from a dead
//    process. A reaper takes the seat as its own before it cleans up, so one that stalls is just
//    another stopped handle and can never harm the next tenant.
// 2. [pin] A user pins a block and then checks that it is still in service. A recycler takes it out
//    of service and then looks for pins. All four steps are sequentially consistent, so one of the
//    two sees the other.
// 3. A pin is handed only from a lower index to a higher, and scans go upwards, so none is missed.

#include <array>
#include <atomic>
#include <cstdint>
#include <span>

#include "shm/cpu.h"
#include "shm/mapping.h"

namespace shmstream::shm {

enum class SeatId : std::uint32_t { none = 0 };

struct alignas(cache_line) Seat {
  static constexpr std::size_t pin_count = 4;

  std::atomic<Presence> owner;
  std::array<std::atomic<std::uint32_t>, pin_count> pins;
  /// What the owner is about to do, for its reaper. The meaning is the user's.
  std::atomic<std::uint32_t> intent;
  /// For display only.
  std::atomic<std::uint32_t> pid;
  std::atomic<std::uint32_t> kind;

  void pin(std::uint32_t block) { pins[0].store(block, std::memory_order_seq_cst); }  // [pin]
  /// Keeps a block that is pinned already pinned under a higher index too.
  void keep(std::size_t index, std::uint32_t block) {
    pins[index].store(block, std::memory_order_release);
  }
  void unpin(std::size_t index = 0) { pins[index].store(0, std::memory_order_release); }
};

static_assert(sizeof(Seat) == cache_line);

class SeatTable {
 public:
  /// `used` counts the seats that have ever been taken; the rest may have no pages yet.
  SeatTable(const Mapping& mapping, std::span<Seat> seats, std::atomic<std::uint32_t>& used)
      : mapping_(mapping), seats_(seats), used_(used) {}

  [[nodiscard]] std::span<Seat> used() const;
  [[nodiscard]] SeatId id_of(const Seat& seat) const {
    return static_cast<SeatId>(&seat - seats_.data() + 1);
  }

  /// A free seat from index `lowest` up, or a dead process's, or a new one. Null if there is none.
  /// The caller cleans up whatever a dead owner left in it.
  [[nodiscard]] Seat* take(Presence me, std::size_t lowest) const;
  /// Takes `seat` if its owner is dead.
  [[nodiscard]] bool take_from_dead(Seat& seat, Presence me) const;
  static void clear(Seat& seat);
  static void leave(Seat& seat);

  [[nodiscard]] bool pinned(std::uint32_t block) const;

 private:
  const Mapping& mapping_;
  std::span<Seat> seats_;
  std::atomic<std::uint32_t>& used_;
};

}  // namespace shmstream::shm
