// Producers send as fast as they can. The rate is what the slowest group takes in a window of time.

#include "harness/cores.h"
#include "harness/process.h"
#include "workloads/workloads.h"

#include <array>
#include <atomic>
#include <limits>
#include <thread>

namespace shmbench {
namespace {

struct FloodBoard {
  /// One process's progress, on lines of its own.
  struct alignas(128) Score {
    std::atomic<std::uint64_t> count;
    /// Valid once the process has ended.
    Tally tally;
  };
  enum class Stage : std::uint8_t { opening, sending, draining, over };

  std::atomic<Stage> stage;
  std::atomic<std::size_t> opened;
  std::atomic<std::size_t> finished;
  std::array<Score, max_producers> producers;
  std::array<Score, max_groups * max_members> consumers;
};

class Flood {
 public:
  Flood(const System& system, const Spec& spec)
      : setting_(spec), transport_(system.transport(setting_)) {}

  Metrics run() {
    open();
    Metrics metrics = spec_.first_lap ? time_first_lap() : time_window();
    close();
    return metrics;
  }

 private:
  using Stage = FloodBoard::Stage;

  void open() {
    for (std::size_t i = 0; i < spec_.consumers(); ++i) crew_.start([&] { consume(i); });
    crew_.await("the consumers to open", [&] { return board_->opened == spec_.consumers(); });
    for (std::size_t i = 0; i < spec_.producers; ++i) crew_.start([&] { produce(i); });
    crew_.await("the producers to open",
                [&] { return board_->opened == spec_.consumers() + spec_.producers; });
  }

  Metrics time_window() {
    board_->stage = Stage::sending;
    crew_.rest(spec_.warmup);
    const std::uint64_t before = delivered();
    const auto start = Clock::now();
    crew_.rest(spec_.duration);
    crew_.await("an entry to arrive", [&] { return delivered() > before; });
    const std::uint64_t after = delivered();
    return rate(after - before, Clock::now() - start);
  }

  Metrics time_first_lap() {
    const auto start = Clock::now();
    board_->stage = Stage::sending;
    drain();
    return rate(delivered(), Clock::now() - start);
  }

  void close() {
    board_->stage = Stage::draining;
    drain();
    board_->stage = Stage::over;
    crew_.join();

    Tally sent;
    for (const auto& producer : board_->producers) sent += producer.tally;
    for (std::size_t group = 0; group < spec_.groups; ++group) {
      Tally received;
      for (const auto& member : members(group)) received += member.tally;
      received.expect(sent);
    }
  }

  void drain() {
    crew_.await("the producers to finish", [&] { return board_->finished == spec_.producers; });
    std::uint64_t sent = 0;
    for (const auto& producer : board_->producers) sent += producer.count;
    crew_.await("entries that were sent and never arrived", [&] { return delivered() >= sent; });
  }

  [[nodiscard]] std::span<const FloodBoard::Score> members(std::size_t group) const {
    return std::span{board_->consumers}.subspan(group * spec_.members, spec_.members);
  }

  [[nodiscard]] std::uint64_t delivered() const {
    std::uint64_t least = std::numeric_limits<std::uint64_t>::max();
    for (std::size_t group = 0; group < spec_.groups; ++group) {
      std::uint64_t count = 0;
      for (const auto& member : members(group)) count += member.count;
      least = std::min(least, count);
    }
    return least;
  }

  void produce(std::size_t index) {
    const auto sender = transport_->sender(Lane::out);
    // Half of the region in payload leaves room for the state and the framing of usual entries.
    const std::uint64_t quota = spec_.first_lap ? spec_.region / 2 / spec_.size / spec_.producers
                                                : std::numeric_limits<std::uint64_t>::max();
    const std::size_t hand = hand_size(spec_);
    if (!spec_.crowded()) pin_to_core(0);
    ++board_->opened;
    while (board_->stage == Stage::opening) std::this_thread::yield();

    std::uint64_t sent = 0;
    do {
      sender->send(sent, hand);
      sent += hand;
    } while (sent < quota && board_->stage == Stage::sending);
    sender->flush();

    board_->producers[index].count = sent;
    board_->producers[index].tally = setting_.deck.tally(0, sent);
    ++board_->finished;
    // Some systems drop what a sender has queued when it closes.
    while (board_->stage != Stage::over) std::this_thread::sleep_for(std::chrono::milliseconds{1});
  }

  void consume(std::size_t index) {
    const auto receiver = transport_->receiver(Lane::out, index);
    if (!spec_.crowded()) pin_to_core(1);
    ++board_->opened;
    FloodBoard::Score& score = board_->consumers[index];
    while (board_->stage != Stage::over) {
      receiver->receive(score.tally);
      score.count.store(score.tally.count(), std::memory_order_relaxed);
    }
  }

  Setting setting_;
  const Spec& spec_ = setting_.spec;
  std::unique_ptr<Transport> transport_;
  Shared<FloodBoard> board_;
  Crew crew_;
};

}  // namespace

Metrics run_flood(const System& system, const Spec& spec) { return Flood(system, spec).run(); }

}  // namespace shmbench
