#include "tools/shmctl/demo/scenes.h"

#include <sched.h>
#include <shmstream/stream.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <atomic>
#include <cstring>
#include <stdexcept>

#include "tools/io/stop.h"
#include "tools/shmctl/demo/worker.h"

namespace shmctl {
namespace {

using DemoClock = std::chrono::steady_clock;
using shmstream::Batch;
using shmstream::Entry;
using shmstream::Stream;
using std::chrono::nanoseconds;

constexpr std::string_view demo_group = "workers";
constexpr std::size_t demo_batch = 256;
constexpr std::size_t most_latency_samples = 100'000;
constexpr std::chrono::milliseconds latency_scene_time{400};
constexpr std::chrono::milliseconds demo_tick{1};

struct DemoMessage {
  /// The entry's number or, for latency, when it was sent.
  std::uint64_t value = 0;
  std::array<char, demo_entry_size - sizeof value> padding{};

  [[nodiscard]] shmstream::Payload payload() const { return std::as_bytes(std::span{this, 1}); }
};

/// How the demo's processes tell their parent what happened. Entries never pass through it.
struct Scoreboard {
  std::atomic<std::uint64_t> handled;
  std::atomic<std::uint64_t> held;
  std::atomic<std::uint64_t> taken_over_at;
  std::atomic<std::uint64_t> last_handled_at;
  std::atomic<bool> over;
};

std::uint64_t demo_time() {
  return static_cast<std::uint64_t>(nanoseconds{DemoClock::now().time_since_epoch()}.count());
}

std::uint64_t value_of(const Entry& entry) {
  if (entry.data().size() != demo_entry_size) throw std::runtime_error("an entry has a wrong size");
  std::uint64_t value = 0;
  std::memcpy(&value, entry.data().data(), sizeof value);
  return value;
}

Stream open_stage(const DemoStage& stage) { return Stream::open(stage.stream, stage.options); }

/// Waits in the parent, and notices a stop or a worker that failed.
template <class Condition>
void await(std::initializer_list<Worker*> workers, Condition condition) {
  while (!condition()) {
    for (Worker* worker : workers) worker->finished();
    if (!sleep_unless_stopped(demo_tick)) throw std::runtime_error("stopped");
  }
}

void send_numbers(const DemoStage& stage, std::uint64_t first, std::uint64_t end) {
  auto producer = open_stage(stage).producer();
  for (DemoMessage message{first}; message.value < end; ++message.value) {
    producer.append(message.payload());
  }
}

/// The victim stops working, with a batch in its hands, a third of the way through.
void handle_numbers(const DemoStage& stage, bool victim, Scoreboard& board,
                    std::span<std::uint8_t> ledger) {
  auto consumer = open_stage(stage).group(demo_group).consumer(victim ? "victim" : "survivor");
  while (!board.over.load(std::memory_order_acquire)) {
    const bool due = board.handled.load(std::memory_order_relaxed) >= ledger.size() / 3;
    if (due && !victim && board.held.load(std::memory_order_acquire) == 0) {
      sched_yield();  // Or the survivor might take all the rest, and leave the victim nothing.
      continue;
    }
    Batch batch = consumer.read(demo_batch, demo_tick);
    if (batch.empty()) continue;
    if (due && victim) {
      board.held.store(batch.size(), std::memory_order_release);
      while (true) pause();
    }
    if (batch.front().deliveries() > 1 &&
        board.taken_over_at.load(std::memory_order_relaxed) == 0) {
      board.taken_over_at.store(demo_time(), std::memory_order_relaxed);
    }
    for (const Entry& entry : batch) {
      const std::uint64_t number = value_of(entry);
      if (number >= ledger.size()) throw std::runtime_error("an entry came that nobody sent");
      ++ledger[number];
    }
    batch.ack();
    board.handled.fetch_add(batch.size(), std::memory_order_relaxed);
    board.last_handled_at.store(demo_time(), std::memory_order_relaxed);
  }
}

}  // namespace

DemoLatency measure_latency(const DemoStage& stage) {
  const SharedArray<Scoreboard> boards{1};
  Scoreboard& board = boards.items().front();
  const SharedArray<std::uint64_t> samples{most_latency_samples};

  Worker consumer{[&] {
    auto member = open_stage(stage).group(demo_group).consumer("timer");
    for (std::size_t count = 0; !board.over.load(std::memory_order_acquire);) {
      Batch batch = member.read(1, demo_tick);
      if (batch.empty()) continue;
      samples.items()[count++] = demo_time() - value_of(batch.front());
      batch.ack();
      board.handled.store(count, std::memory_order_release);
    }
  }};
  Worker producer{[&] {
    auto sender = open_stage(stage).producer();
    const auto deadline = DemoClock::now() + latency_scene_time;
    std::size_t sent = 0;
    do {
      sender.append(DemoMessage{demo_time()}.payload());
      ++sent;
      while (board.handled.load(std::memory_order_acquire) != sent) sched_yield();
    } while (sent < most_latency_samples && DemoClock::now() < deadline);
    board.over.store(true, std::memory_order_release);
  }};
  await({&producer, &consumer}, [&] { return producer.finished() && consumer.finished(); });

  const auto taken = samples.items().first(board.handled.load(std::memory_order_acquire));
  std::ranges::sort(taken);
  return {taken.size(), nanoseconds{taken[taken.size() / 2]},
          nanoseconds{taken[taken.size() * 99 / 100]}};
}

DemoFlow measure_flow(const DemoStage& stage, std::uint64_t entries) {
  const SharedArray<Scoreboard> boards{1};
  Scoreboard& board = boards.items().front();
  const SharedArray<std::uint8_t> ledger{entries};

  const std::uint64_t started = demo_time();
  Worker survivor{[&] { handle_numbers(stage, false, board, ledger.items()); }};
  Worker victim{[&] { handle_numbers(stage, true, board, ledger.items()); }};
  Worker first{[&] { send_numbers(stage, 0, entries / 2); }};
  Worker second{[&] { send_numbers(stage, entries / 2, entries); }};
  const std::initializer_list<Worker*> workers{&survivor, &victim, &first, &second};

  await(workers, [&] { return board.held.load(std::memory_order_acquire) != 0; });
  const std::uint64_t killed = demo_time();
  victim.kill();

  // The stream says when the group is done. The ledger then says whether that is true.
  const shmstream::Group group = open_stage(stage).group(demo_group);
  await(workers, [&] {
    if (!first.finished() || !second.finished()) return false;
    const shmstream::GroupInfo info = group.info();
    return info.lag + info.pending == 0;
  });
  board.over.store(true, std::memory_order_release);
  await(workers, [&] { return survivor.finished(); });

  DemoFlow flow;
  flow.elapsed = nanoseconds{board.last_handled_at.load(std::memory_order_relaxed) - started};
  flow.killed_pid = victim.pid();
  flow.held = board.held.load(std::memory_order_relaxed);
  flow.takeover = nanoseconds{board.taken_over_at.load(std::memory_order_relaxed) - killed};
  flow.lost = static_cast<std::uint64_t>(std::ranges::count(ledger.items(), 0));
  flow.handled_once = static_cast<std::uint64_t>(std::ranges::count(ledger.items(), 1));
  flow.handled_again = entries - flow.lost - flow.handled_once;
  return flow;
}

}  // namespace shmctl
