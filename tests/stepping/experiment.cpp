#include "tests/stepping/experiment.h"

#include <fmt/core.h>

#include <algorithm>
#include <cstdlib>
#include <memory>

#include "tests/support/shared.h"

namespace stepping {
namespace {

const std::string victim_fact = "the victim's result";

/// Leaves the victim where `fault` strikes. False if it ended without passing the point.
bool approach_point(Tracee& victim, Fault fault, const Point& point) {
  if (!victim.run_to(point)) return false;
  if (fault == Fault::kill && !point.midway) victim.execute();
  return true;
}

std::string value_of(const Facts& facts, const std::string& name) {
  const auto found = facts.find(name);
  return found != facts.end() ? '"' + found->second + '"' : "nothing";
}

}  // namespace

/// A fresh stream, arranged for the operation.
class Experiment::Trial {
 public:
  Trial(const Operation& operation, const std::optional<Point>& casualty_point)
      : operation_(operation), casualty_point_(casualty_point) {
    // A hang ends the test.
    alarm(120);
    options_ = sandbox_.options(operation.options);
    options_.storage = options_.storage.value_or(Storage::memory);
    options_.memory = limits::min_memory;
    options_.io = IoMethod::pwrite;
    options_.append_timeout = {};
    if (operation.start != Operation::Start::absent) arrange(Stream::open(stream_name, options_));
    if (operation.start == Operation::Start::rebooted) sandbox_.reboot();
  }
  ~Trial() { alarm(0); }

  /// The victim, about to begin.
  std::unique_ptr<Tracee> start_victim() {
    auto victim = start(operation_.act, operation_.act_by_name);
    if (casualty_point_ &&
        !approach_point(*start(operation_.casualty, {}), Fault::kill, *casualty_point_)) {
      throw std::runtime_error("the casualty did not reach its point");
    }
    if (operation_.flow == Operation::Flow::in_thread) victim->follow_new_thread();
    return victim;
  }

  [[nodiscard]] std::string result() const { return result_->data(); }
  Survivor survivor(Facts& facts) const { return {sandbox_, options_, facts}; }

 private:
  void arrange(const Stream& stream) const {
    Producer producer = stream.producer();
    for (Tag tag = 1; tag <= initial_samples; ++tag) producer.append(sample(tag));
    (void)stream.group(group_name).read_new("earlier", 4);
    if (operation_.arrange) operation_.arrange(stream);
  }

  std::unique_ptr<Tracee> start(const Action& act,
                                const std::function<std::string(const Options&)>& by_name) {
    return std::make_unique<Tracee>(options_.location.dir, [&] {
      // Only one thread is traced, so no other may run.
      options_.checkpoint = false;
      const std::string result = act ? act(Stream::open(stream_name, options_)) : by_name(options_);
      result.copy(result_->data(), result_->size() - 1);
      // Unlike a return, this saves the counts of a coverage build.
      std::exit(0);
    });
  }

  const Operation& operation_;
  const std::optional<Point>& casualty_point_;
  test::Sandbox sandbox_;
  Options options_;
  test::Shared<std::array<char, 256>> result_;
};

Experiment::Experiment(Operation operation) : operation_(std::move(operation)) {
  if (operation_.casualty) casualty_point_ = find_decisive_store();
  for (const Fault fault : {Fault::kill, Fault::pause, Fault::lap}) {
    Extremes& extremes = extremes_[static_cast<std::size_t>(fault)];
    extremes = {run(fault, [](Tracee&) {}), run(fault, &Tracee::run_to_end)};
    const bool complete = fault == Fault::pause ||
                          (fault == Fault::lap && operation_.flow != Operation::Flow::sleeps);
    if (complete && extremes.after.at(victim_fact) != operation_.result) {
      throw std::runtime_error(fmt::format("uninterrupted, it gives {}, not \"{}\"",
                                           value_of(extremes.after, victim_fact),
                                           operation_.result));
    }
  }
  points_ = Trial(operation_, casualty_point_).start_victim()->trace();
}

Point Experiment::find_decisive_store() const {
  const Operation casualty{
      .name = "casualty", .arrange = operation_.arrange, .act = operation_.casualty, .result = ""};
  const std::optional<Point> none;
  const auto state_after = [&](const Approach& approach) {
    Trial trial(casualty, none);
    approach(*trial.start_victim());
    Facts facts;
    trial.survivor(facts).observe("");
    return facts;
  };
  const Facts before = state_after([](Tracee&) {});
  const std::vector<Point> all = Trial(casualty, none).start_victim()->trace();
  const auto decisive = std::ranges::partition_point(all, [&](const Point& point) {
    return state_after([&](Tracee& tracee) { approach_point(tracee, Fault::kill, point); }) ==
           before;
  });
  if (decisive == all.end()) throw std::runtime_error("the casualty changes nothing");
  return *decisive;
}

std::vector<Point> Experiment::points(Fault fault) const {
  std::vector<Point> points = points_;
  if (fault == Fault::kill) {
    std::erase_if(points, [](const Point& point) { return point.kind == Point::Kind::load; });
  }
  return points;
}

Facts Experiment::run(Fault fault, const Approach& approach) const {
  Facts facts;
  Trial trial(operation_, casualty_point_);
  Survivor survivor = trial.survivor(facts);
  if (fault == Fault::kill) {
    for (int death = 0; death < operation_.deaths; ++death) approach(*trial.start_victim());
    survivor.observe("after the kill");
    survivor.check_mark();
    facts["the rival's result"] = operation_.rival(survivor.stream());
  } else {
    std::vector<std::unique_ptr<Tracee>> victims;
    while (victims.size() != operation_.stops) {
      approach(*victims.emplace_back(trial.start_victim()));
    }
    facts["the rival's result"] = operation_.rival(survivor.stream());
    if (fault == Fault::lap) survivor.lap();
    for (const auto& victim : victims) {
      if (operation_.flow == Operation::Flow::sleeps && !victim->is_woken()) {
        throw std::runtime_error("the victim slept through an append");
      }
      if (victim->finish() != 0) throw std::runtime_error("the victim failed once it was resumed");
    }
    facts[victim_fact] = trial.result();
  }
  survivor.observe("afterwards");
  survivor.reboot();
  survivor.drain("at last");
  survivor.observe("at last");
  if (fault == Fault::kill) survivor.measure_capacity();
  survivor.audit();
  return facts;
}

bool Experiment::attempt(Fault fault, const Point& point) {
  bool reached = false;
  const Facts facts =
      run(fault, [&](Tracee& victim) { reached |= approach_point(victim, fault, point); });
  compare(fault, facts);
  return reached;
}

void Experiment::compare(Fault fault, const Facts& facts) const {
  const Facts& before = extremes_[static_cast<std::size_t>(fault)].before;
  const Facts& after = extremes_[static_cast<std::size_t>(fault)].after;
  if (facts == before || facts == after) return;

  Facts all = facts;
  all.insert(before.begin(), before.end());
  all.insert(after.begin(), after.end());
  std::string table;
  bool in_steps = operation_.stepwise;
  bool unexplained = false;
  for (const auto& fact : all) {
    const std::array values{value_of(facts, fact.first), value_of(before, fact.first),
                            value_of(after, fact.first)};
    if (values[0] == values[1] && values[0] == values[2]) continue;
    const bool between =
        facts.contains(fact.first) && std::ranges::count(operation_.between, fact.second) != 0;
    const bool odd = !between && values[0] != values[1] && values[0] != values[2];
    in_steps |= between;
    unexplained |= odd;
    table += fmt::format("\n{} {} is {}; before, {}; after, {}", odd ? '!' : ' ', fact.first,
                         values[0], values[1], values[2]);
  }
  if (in_steps && !unexplained) return;
  throw std::runtime_error("the outcome is neither that of a fault before nor after:" + table);
}

}  // namespace stepping
