// A store that already holds many entries: finding one, opening them all, and their cost in memory.

#include "harness/failure.h"
#include "harness/process.h"
#include "workloads/workloads.h"

#include <random>

namespace shmbench {
namespace {

/// A store with Spec::entries in it, and a long random walk over them.
class Stocked {
 public:
  Stocked(const System& system, const Spec& spec)
      : setting_(spec), store_(system.store(setting_)), empty_footprint_(store_->footprint()) {
    std::vector<Id> ids(spec.entries);
    for (std::uint64_t first = 0; first < ids.size(); first += hand_size(spec)) {
      check_interrupt();
      const std::size_t count = std::min<std::uint64_t>(hand_size(spec), ids.size() - first);
      store_->load(first, std::span{ids}.subspan(first, count));
    }
    // Laid out ahead, so that picking a target misses no cache; long, so that finding it does.
    std::mt19937_64 random(spec.entries);
    walk_.resize(std::min<std::uint64_t>(spec.entries, 2'000'000));
    for (Target& target : walk_) {
      const std::uint64_t entry = random() % spec.entries;
      target = {ids[entry], setting_.deck.tally(entry, 1)};
    }
  }

  [[nodiscard]] Store& store() const { return *store_; }
  [[nodiscard]] const Setting& setting() const { return setting_; }
  [[nodiscard]] std::uint64_t empty_footprint() const { return empty_footprint_; }

  void seek_next() {
    const Target& target = walk_[step_];
    if (++step_ == walk_.size()) step_ = 0;
    store_->seek(target.id, found_);
    sought_ += target.tally;
  }

  void check() const {
    found_.expect(sought_);
    const std::uint64_t length = store_->length();
    if (length != setting_.spec.entries) {
      fail("{} entries were loaded but {} are there", setting_.spec.entries, length);
    }
  }

 private:
  struct Target {
    Id id;
    Tally tally;
  };

  Setting setting_;
  std::unique_ptr<Store> store_;
  std::uint64_t empty_footprint_;
  std::vector<Target> walk_;
  std::size_t step_ = 0;
  Tally sought_;
  Tally found_;
};

}  // namespace

Trial prepare_seek(const System& system, const Spec& spec) {
  return [stocked = std::make_shared<Stocked>(system, spec), spec] {
    for (const auto warm = Clock::now() + spec.warmup; Clock::now() < warm;) stocked->seek_next();
    Histogram latencies;
    latencies.record_for(spec.duration, [&] { stocked->seek_next(); });
    stocked->check();
    return latencies.percentiles();
  };
}

// The clock stops once a random entry has been read. A hundred more are then checked.
Trial prepare_reopen(const System& system, const Spec& spec) {
  return [stocked = std::make_shared<Stocked>(system, spec)] {
    reboot(stocked->store(), stocked->setting());
    const auto start = Clock::now();
    stocked->store().start_up();
    stocked->seek_next();
    const Nanos elapsed = Clock::now() - start;
    for (int sample = 0; sample < 100; ++sample) stocked->seek_next();
    stocked->check();
    return Metrics{{"open_ns", static_cast<double>(elapsed.count())}};
  };
}

Metrics run_memory(const System& system, const Spec& spec) {
  const Stocked stocked(system, spec);
  Store& store = stocked.store();
  auto footprint = static_cast<double>(stocked.empty_footprint());
  const auto growth_for_each = [&](std::uint64_t count) {
    const double before = std::exchange(footprint, static_cast<double>(store.footprint()));
    return (footprint - before) / static_cast<double>(count);
  };

  const double entry = growth_for_each(spec.entries) - static_cast<double>(spec.size);
  store.read_all().expect(stocked.setting().deck.tally(0, spec.entries));
  const double row = growth_for_each(spec.entries);
  constexpr std::size_t idle_streams = 50;
  for (std::size_t i = 0; i < idle_streams; ++i) store.add_stream(fmt::format("idle-{}", i));
  return {{"entry_overhead_bytes", entry},
          {"pending_row_bytes", row},
          {"idle_stream_bytes", growth_for_each(idle_streams)}};
}

}  // namespace shmbench
