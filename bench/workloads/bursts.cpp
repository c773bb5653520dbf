// Two producers append at the same moment, one on each core. That leaves no core for a reader, and
// a reader that took turns with one of them would leave the other uncontended. So they append in
// bursts, which are timed, and between bursts the leader reads everything back.

#include "harness/cores.h"
#include "harness/process.h"
#include "workloads/workloads.h"

#include <atomic>

namespace shmbench {
namespace {

struct BurstBoard {
  std::atomic<bool> reading;
  std::atomic<bool> joined;
  std::atomic<bool> over;
  /// The last burst that the leader began, that either cut off, and that the follower ended.
  alignas(128) std::atomic<std::uint64_t> begun;
  alignas(128) std::atomic<std::uint64_t> cut;
  alignas(128) std::atomic<std::uint64_t> ended;
  std::uint64_t follower_sent;

  alignas(128) std::uint64_t timed_entries;
  Nanos timed;
};

/// Sends until either producer has sent its half of a burst, so that neither runs on alone.
void send_burst(Sender& sender, const Spec& spec, BurstBoard& board, std::uint64_t burst,
                std::uint64_t& sent) {
  const std::size_t half = std::max<std::size_t>(burst_bytes / 2 / (spec.size + burst_framing), 1);
  const std::size_t hand = std::clamp<std::size_t>(half / 16, 1, Deck::max_hand);
  const std::uint64_t end = sent + half;
  do {
    sender.send(sent, hand);
    sent += hand;
  } while (sent + hand <= end && board.cut != burst);
  board.cut = burst;
  sender.flush();
}

void lead_bursts(Transport& transport, const Setting& setting, BurstBoard& board) {
  const auto receiver = transport.receiver(Lane::out, 0);
  const auto sender = transport.sender(Lane::out);
  pin_to_core(0);
  Tally received;
  board.reading = true;
  while (!board.joined) receiver->receive(received);

  std::uint64_t sent = 0;
  const auto warm = Clock::now() + setting.spec.warmup;
  for (std::uint64_t burst = 1;
       board.timed_entries == 0 || Clock::now() < warm + setting.spec.duration; ++burst) {
    const auto start = Clock::now();
    board.begun = burst;
    send_burst(*sender, setting.spec, board, burst, sent);
    while (board.ended != burst) relax();
    const std::uint64_t total = sent + board.follower_sent;
    if (start >= warm) {
      board.timed += Clock::now() - start;
      board.timed_entries += total - received.count();
    }
    while (received.count() < total) receiver->receive(received);
  }
  board.over = true;
  received.expect(setting.deck.tally(0, sent) += setting.deck.tally(0, board.follower_sent));
}

void follow_bursts(Transport& transport, const Spec& spec, BurstBoard& board) {
  const auto sender = transport.sender(Lane::out);
  pin_to_core(1);
  board.joined = true;
  std::uint64_t sent = 0;
  for (std::uint64_t burst = 1; !board.over;) {
    if (board.begun != burst) {
      relax();
      continue;
    }
    send_burst(*sender, spec, board, burst, sent);
    board.follower_sent = sent;
    board.ended = burst++;
  }
}

}  // namespace

Metrics run_bursts(const System& system, const Spec& spec) {
  const Setting setting(spec);
  const auto transport = system.transport(setting);
  const Shared<BurstBoard> board;
  Crew crew;
  crew.start([&] { lead_bursts(*transport, setting, *board); });
  crew.await("the reader to open", [&] { return board->reading.load(); });
  crew.start([&] { follow_bursts(*transport, spec, *board); });
  crew.await("the producers to open", [&] { return board->joined.load(); });
  crew.rest(spec.warmup + spec.duration);
  crew.join();
  return rate(board->timed_entries, board->timed);
}

}  // namespace shmbench
