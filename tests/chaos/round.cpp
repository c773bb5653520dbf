#include "tests/chaos/round.h"

#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <csignal>
#include <thread>

#include "tests/chaos/checker.h"
#include "tests/chaos/worker.h"
#include "tests/support/sandbox.h"
#include "tests/support/shared.h"

namespace chaos {
namespace {

using namespace shmstream;
using namespace std::chrono_literals;

Plan make_plan(std::uint64_t seed, std::uint32_t duty) {
  Dice dice(seed);
  Options options{.storage = static_cast<Storage>(seed % 2),
                  .retain = static_cast<Retain>(seed / 2 % 3),
                  .memory = limits::min_memory * (dice.one_in(4) ? 2 : 1),
                  .append_timeout = 5ms};
  if (options.retain == Retain::latest && dice.one_in(3)) options.limits.max_len = 3000;
  return {seed, options, dice.one_in(3), duty};
}

/// Keeps a process in each role: replaces the killed, and in time resumes or kills the stopped.
class Supervisor {
 public:
  Supervisor(const Plan& plan, Board& board, Tally& tally)
      : plan_(plan), board_(board), tally_(tally), dice_(~plan.seed) {
    for (std::size_t index = 0; index < roles.size(); ++index) spawn(index);
  }
  Supervisor(const Supervisor&) = delete;
  Supervisor& operator=(const Supervisor&) = delete;
  ~Supervisor() {
    for (const Child& child : children_) {
      if (child.pid != 0 && kill(child.pid, SIGKILL) == 0) waitpid(child.pid, nullptr, 0);
    }
  }

  /// Returns a role that is still at work after `limit`, or null once all have finished.
  const Role* supervise(Phase phase, Clock::duration limit) {
    board_.phase.store(phase, std::memory_order_release);
    for (const Clock::time_point end = Clock::now() + limit;; std::this_thread::sleep_for(1ms)) {
      const Role* busy = nullptr;
      for (std::size_t index = 0; index < roles.size(); ++index) {
        if (children_[index].pid != 0) attend(index, phase);
        if (children_[index].pid != 0 &&
            (phase == Phase::drain || roles[index].job == Role::Job::producer)) {
          busy = &roles[index];
        }
      }
      if (busy == nullptr || Clock::now() >= end) return busy;
    }
  }

 private:
  struct Child {
    pid_t pid = 0;
    std::uint64_t lives = 0;
    std::optional<Clock::time_point> stopped_until;
  };

  void spawn(std::size_t index) {
    Child& child = children_[index];
    board_.histories[index].doomed_at.store({}, std::memory_order_relaxed);
    const pid_t pid = fork();
    if (pid < 0) throw std::system_error(errno, std::generic_category(), "fork");
    child = {pid, child.lives + 1, {}};
    if (pid != 0) return;
    prctl(PR_SET_PDEATHSIG, SIGKILL);
    try {
      Worker(plan_, board_, index, child.lives).run();
    } catch (const std::exception& error) {
      // Its timer must not pass this off as one more kill.
      board_.failed.store(true, std::memory_order_release);
      fmt::print(stderr, "{}: {}\n", roles[index].name, error.what());
      _exit(1);
    }
    std::exit(0);
  }

  void attend(std::size_t index, Phase phase) {
    Child& child = children_[index];
    History& history = board_.histories[index];
    if (child.stopped_until && (phase != Phase::storm || Clock::now() >= *child.stopped_until)) {
      child.stopped_until.reset();
      const bool fatal = dice_.one_in(5);
      if (fatal && history.doomed_at.load(std::memory_order_relaxed) == Clock::time_point{}) {
        history.doomed_at.store(Clock::now(), std::memory_order_relaxed);
      }
      kill(child.pid, fatal ? SIGKILL : SIGCONT);
    }
    int status = 0;
    if (waitpid(child.pid, &status, WNOHANG | WUNTRACED) != child.pid) return;
    if (WIFSTOPPED(status)) {
      ++tally_.stops;
      // A few outlast the checkpointer's term.
      const bool lengthy = plan_.options.storage == Storage::durable && dice_.one_in(100);
      child.stopped_until = Clock::now() + (lengthy ? 700ms : dice_.scale(5) * 1ms);
      return;
    }
    child.pid = 0;
    const bool killed = WIFSIGNALED(status) && WTERMSIG(status) == SIGKILL;
    if (board_.failed.load(std::memory_order_acquire) || (status != 0 && !killed)) {
      violation("a worker failed; {} ended with wait status {:#x}", roles[index].name, status);
    }
    if (!killed) return;
    ++tally_.kills;
    history.record(
        {.kind = Event::Kind::died, .at = history.doomed_at.load(std::memory_order_relaxed)});
    spawn(index);
  }

  const Plan& plan_;
  Board& board_;
  Tally& tally_;
  Dice dice_;
  std::array<Child, roles.size()> children_;
};

void weather(const Plan& plan, Board& board, Tally& tally) {
  constexpr auto hung_after = 2min;
  Supervisor supervisor(plan, board, tally);
  supervisor.supervise(Phase::storm, std::min<Clock::duration>(100s / plan.duty, 15s));
  for (const Phase phase : {Phase::calm, Phase::drain}) {
    if (const Role* role = supervisor.supervise(phase, hung_after)) {
      violation("{} did not finish after the faults had stopped", role->name);
    }
    Stream::open(stream_name, plan.options).sync(hung_after);
  }
}

/// The origins of a group's dead letters, each checked against its entry.
std::vector<Id> read_letters(const Stream& dead, const Order& order, const GroupPlan& group) {
  std::vector<Id> origins;
  for (const Entry& letter : dead.range()) {
    if (letter[dead_letter::group_field] != group.name) continue;
    const Id id = origins.emplace_back(Id::parse(letter[dead_letter::id_field]));
    const std::size_t rank = order.rank(id);
    if (rank != 0 && order.items()[rank - 1].id == id
            ? test::tag_of(letter.data()) != order.items()[rank - 1].tag
            : order.unseen() == 0) {
      violation("the dead letter of {} is not that entry", id.str());
    }
  }
  return origins;
}

/// What is left is the end of the order.
void check_remains(const Stream& stream, const Order& order) {
  for (const Problem& problem : stream.verify().problems) violation("verify: {}", problem.message);
  const Batch left = stream.range();
  std::size_t next = left.empty() ? order.items().size() : order.rank(left.front().id().previous());
  std::size_t unknown = 0;
  for (const Entry& entry : left) {
    const std::size_t rank = order.rank(entry.id());
    const bool known = rank > next && order.items()[rank - 1].id == entry.id();
    if (known ? test::tag_of(entry.data()) != order.items()[rank - 1].tag ||
                    order.erased(next, rank - 1) != rank - 1 - next
              : ++unknown > order.unseen()) {
      violation("the stream departs from the order at {}", entry.id().str());
    }
    if (known) next = rank;
  }
  if (order.erased(next, order.items().size()) != order.items().size() - next) {
    violation("the stream has lost its last entries");
  }
}

void check_memory_returns(const Stream& stream) {
  stream.trim({.max_len = 0});
  // The blocks of large entries leave with their segment, so that one is left behind.
  Producer producer = stream.producer();
  const std::string filler(stream.info().segment_size * 2 / 3, 'x');
  for (int count = 0; count < 2; ++count) producer.append(filler);
  stream.sync();
  stream.trim({.max_len = 0});
  for (const Problem& problem : stream.verify().problems) violation("verify: {}", problem.message);
  const StreamInfo info = stream.info();
  // The checkpointer of this process may be wiping one more.
  if (info.log_memory_used > info.segment_size * (info.durability ? 2 : 1)) {
    violation("the empty stream keeps {} segments", info.log_memory_used / info.segment_size);
  }
}

void judge(const Plan& plan, const Board& board, Tally& tally) {
  const Stream stream = Stream::open(stream_name, plan.options);
  const Stream dead = Stream::open(stream.dead_letter_name(), {.location = plan.options.location});
  const Order order(board, stream.info().entries_added);
  for (std::size_t index = 0; index < roles.size(); ++index) {
    if (roles[index].job == Role::Job::reader) {
      check_reader(order, roles[index], board.histories[index]);
    }
    for (const Event& event : board.histories[index].events()) {
      tally.reads += event.kind == Event::Kind::received ? 1 : 0;
      tally.gaps += event.kind == Event::Kind::missed ? 1 : 0;
    }
  }
  for (const GroupPlan& group : groups) {
    const GroupInfo info = stream.group(group.name).info();
    check_group(order, plan, board, group, info, read_letters(dead, order, group));
    tally.redeliveries += info.redelivered;
    tally.dead_letters += info.dead_lettered;
  }
  check_remains(stream, order);
  tally.entries += order.items().size();
}

}  // namespace

std::string describe_round(std::uint64_t seed) {
  const Plan plan = make_plan(seed, 0);
  return fmt::format("{}, {}, {} MiB{}{}", to_string(*plan.options.storage),
                     to_string(*plan.options.retain), *plan.options.memory >> 20U,
                     plan.options.limits.max_len ? ", max_len" : "",
                     plan.erases ? ", deletions" : "");
}

void run_round(std::uint64_t seed, std::uint32_t duty, Tally& tally) {
  const test::Sandbox sandbox;
  const test::Shared<Board> board;
  Plan plan = make_plan(seed, duty);
  plan.options = sandbox.options(plan.options);
  {
    const Stream stream = Stream::open(stream_name, plan.options);
    (void)sandbox.open(stream.dead_letter_name(), {.storage = plan.options.storage});
    for (const GroupPlan& group : groups) {
      stream.create_group(group.name, From::start(), group.settings);
    }
  }
  weather(plan, *board, tally);
  judge(plan, *board, tally);
  if (plan.options.storage == Storage::durable && seed / 6 % 2 == 0) {
    sandbox.reboot();
    Tally again;
    judge(plan, *board, again);
  }
  plan.options.append_timeout = 1min;
  check_memory_returns(Stream::open(stream_name, plan.options));
  ++tally.rounds;
}

}  // namespace chaos
