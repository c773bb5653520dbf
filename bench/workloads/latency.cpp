// Round trips and paced one-way trips. Each sample includes one reading of the clock.

#include "harness/cores.h"
#include "harness/process.h"
#include "workloads/workloads.h"

#include <atomic>

namespace shmbench {
namespace {

struct LatencyBoard {
  std::atomic<bool> listening;
  std::atomic<bool> sending;
  std::atomic<bool> over;
  /// Ping-pong: how many trips there are in all. It is set before the last.
  std::atomic<std::uint64_t> trips;
  /// Paced: when entry 0 is due. It is set before that is sent.
  std::atomic<Clock::time_point> origin;
  alignas(128) Histogram latencies;
};

using Side = void (*)(Transport&, const Setting&, LatencyBoard&);

Histogram run_pair(const System& system, const Spec& spec, Side listener, Side talker) {
  const Setting setting(spec);
  const auto transport = system.transport(setting);
  const Shared<LatencyBoard> board;
  Crew crew;
  crew.start([&] { listener(*transport, setting, *board); });
  crew.await("the receiver to open", [&] { return board->listening.load(); });
  crew.start([&] { talker(*transport, setting, *board); });
  crew.await("the sender to open", [&] { return board->sending.load(); });
  // The margin keeps the harness's own polling out of the last samples.
  crew.rest(spec.warmup + spec.duration + std::chrono::milliseconds{2});
  crew.join();
  return board->latencies;
}

void answer_pings(Transport& transport, const Setting& setting, LatencyBoard& board) {
  const auto receiver = transport.receiver(Lane::out, 0);
  const auto sender = transport.sender(Lane::back);
  pin_to_core(1);
  board.listening = true;
  Tally received;
  std::uint64_t trip = 0;
  do {
    while (received.count() == trip) receiver->receive(received);
    sender->send(trip + answer_lead, 1);
  } while (++trip != board.trips);
  received.expect(setting.deck.tally(0, trip));
  await("the last answer to arrive", [&] { return board.over.load(); });
}

void send_pings(Transport& transport, const Setting& setting, LatencyBoard& board) {
  const auto receiver = transport.receiver(Lane::back, 0);
  const auto sender = transport.sender(Lane::out);
  pin_to_core(0);
  Tally received;
  std::uint64_t trips = 0;
  const auto round_trip = [&] {
    sender->send(trips++, 1);
    while (received.count() < trips) receiver->receive(received);
  };

  // The first trip may have to wait for connections.
  round_trip();
  const auto latencies = std::make_unique<Histogram>();
  board.sending = true;
  for (const auto warm = Clock::now() + setting.spec.warmup; Clock::now() < warm;) round_trip();
  latencies->record_for(setting.spec.duration, round_trip);

  board.trips = trips + 1;
  round_trip();
  board.over = true;
  received.expect(setting.deck.tally(answer_lead, trips));
  board.latencies = *latencies;
}

/// When each paced entry is due, counted from the first.
class Timetable {
 public:
  explicit Timetable(const Spec& spec)
      : interval_(std::nano::den / static_cast<double>(spec.rate)),
        untimed_(within(spec.warmup)),
        entries_(untimed_ + within(spec.duration)) {}

  [[nodiscard]] Nanos due(std::uint64_t entry) const {
    return Nanos{static_cast<Nanos::rep>(static_cast<double>(entry) * interval_)};
  }
  [[nodiscard]] bool timed(std::uint64_t entry) const { return entry >= untimed_; }
  [[nodiscard]] std::uint64_t entries() const { return entries_; }

 private:
  [[nodiscard]] std::uint64_t within(Nanos time) const {
    return static_cast<std::uint64_t>(static_cast<double>(time.count()) / interval_) + 1;
  }

  double interval_;
  std::uint64_t untimed_;
  std::uint64_t entries_;
};

void receive_paced(Transport& transport, const Setting& setting, LatencyBoard& board) {
  const auto receiver = transport.receiver(Lane::out, 0);
  pin_to_core(1);
  const Timetable timetable(setting.spec);
  const auto latencies = std::make_unique<Histogram>();
  board.listening = true;
  Tally received;
  for (std::uint64_t entry = 0; entry < timetable.entries();) {
    while (received.count() == entry) receiver->receive(received);
    const Nanos now = Clock::now() - board.origin.load();
    for (; entry < received.count(); ++entry) {
      if (timetable.timed(entry)) latencies->record(now - timetable.due(entry));
    }
  }
  board.over = true;
  received.expect(setting.deck.tally(0, timetable.entries()));
  board.latencies = *latencies;
}

// A sender that falls behind does not skip or shift: its delay counts against every late entry.
void send_paced(Transport& transport, const Setting& setting, LatencyBoard& board) {
  const auto sender = transport.sender(Lane::out);
  pin_to_core(0);
  const Timetable timetable(setting.spec);
  const auto origin = Clock::now();
  board.origin = origin;
  board.sending = true;
  for (std::uint64_t entry = 0; entry < timetable.entries(); ++entry) {
    for (const auto due = origin + timetable.due(entry); Clock::now() < due;) {
    }
    sender->send(entry, 1);
  }
  sender->flush();
  await("the last entry to arrive", [&] { return board.over.load(); });
}

}  // namespace

Metrics run_ping_pong(const System& system, const Spec& spec) {
  return run_pair(system, spec, answer_pings, send_pings).percentiles();
}

Metrics run_paced(const System& system, const Spec& spec) {
  const Histogram latencies = run_pair(system, spec, receive_paced, send_paced);
  Metrics metrics = latencies.percentiles();
  metrics.push_back(latencies.max());
  return metrics;
}

}  // namespace shmbench
