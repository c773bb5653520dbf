#pragma once

#include <cstddef>
#include <cstdint>
#include <ctime>
#include <random>

#include "tests/chaos/plan.h"

namespace chaos {

class Dice {
 public:
  explicit Dice(std::uint64_t seed) : engine_(seed) {}

  std::uint32_t below(std::uint32_t bound) { return static_cast<std::uint32_t>(engine_() % bound); }
  bool one_in(std::uint32_t chances) { return below(chances) == 0; }
  /// From 1 to 2^bits, each doubling as likely as the next.
  std::uint32_t scale(std::uint32_t bits) { return 1 + below(2U << below(bits)); }

 private:
  std::mt19937_64 engine_;
};

/// One life of the process that plays a role.
///
/// It sets the timers that kill and stop it, microseconds ahead. So the signals interrupt its work,
/// at any instruction, where a supervisor's would mostly find it asleep or waiting for a core.
class Worker {
 public:
  Worker(const Plan& plan, Board& board, std::size_t index, std::uint64_t life);

  /// Plays the role until the round is over.
  void run();
  /// Comes between calls: keeps the pace, and now and then sets a timer.
  void step();

  [[nodiscard]] const Plan& plan() const { return plan_; }
  [[nodiscard]] const Role& role() const { return roles[index_]; }
  [[nodiscard]] std::size_t index() const { return index_; }
  [[nodiscard]] Phase phase() const { return board_.phase.load(std::memory_order_acquire); }
  [[nodiscard]] History& history() const { return board_.histories[index_]; }
  Dice& dice() { return dice_; }

 private:
  void keep_pace() const;
  void tempt_fate(std::uint32_t chances);

  const Plan& plan_;
  Board& board_;
  std::size_t index_;
  Dice dice_;
  timer_t killer_;
  timer_t stopper_;
};

// The jobs. Each returns true when it is finished, or false to have the stream opened afresh.

bool produce(Worker& worker, const shmstream::Stream& stream);
bool follow(Worker& worker, const shmstream::Stream& stream);
bool consume(Worker& worker, const shmstream::Stream& stream);
bool tend(Worker& worker, const shmstream::Stream& stream);

}  // namespace chaos
