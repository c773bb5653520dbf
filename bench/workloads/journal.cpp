// Writing to the disk and reading it back.
// Nothing is pinned: a checkpointer or a server takes the other core.

#include "harness/process.h"
#include "workloads/workloads.h"

namespace shmbench {
namespace {

/// A journal, and the count of what went into it.
class Writer {
 public:
  Writer(const System& system, const Spec& spec)
      : setting_(spec), journal_(system.journal(setting_)) {}

  [[nodiscard]] std::uint64_t entries() const { return entries_; }

  void append(std::size_t count) {
    check_interrupt();
    journal_->append(entries_, count);
    entries_ += count;
  }

  void append_and_sync() {
    append(1);
    journal_->sync();
  }

  void append_for(Nanos time) {
    const auto end = Clock::now() + time;
    do {
      append(hand_size(setting_.spec));
    } while (Clock::now() < end);
    journal_->sync();
  }

  void restart() {
    reboot(*journal_, setting_);
    journal_->start_up();
  }

  void read_back() { journal_->read_all().expect(setting_.deck.tally(0, entries_)); }

 private:
  Setting setting_;
  std::unique_ptr<Journal> journal_;
  std::uint64_t entries_ = 0;
};

}  // namespace

void reboot(Journal& journal, const Setting& setting) {
  journal.shut_down();
  setting.memory.clear();
  setting.disk.evict();
}

Metrics run_durable(const System& system, const Spec& spec) {
  Writer writer(system, spec);
  writer.append_for(spec.warmup);
  const std::uint64_t before = writer.entries();
  const auto start = Clock::now();
  writer.append_for(spec.duration);
  const Nanos elapsed = Clock::now() - start;
  writer.read_back();
  return rate(writer.entries() - before, elapsed);
}

Metrics run_append_sync(const System& system, const Spec& spec) {
  Writer writer(system, spec);
  for (const auto warm = Clock::now() + spec.warmup; Clock::now() < warm;) writer.append_and_sync();
  Histogram latencies;
  latencies.record_for(spec.duration, [&] { writer.append_and_sync(); });
  writer.read_back();
  return latencies.percentiles();
}

Trial prepare_replay(const System& system, const Spec& spec) {
  const auto writer = std::make_shared<Writer>(system, spec);
  while (writer->entries() < spec.entries) {
    writer->append(std::min<std::uint64_t>(hand_size(spec), spec.entries - writer->entries()));
  }
  return [writer] {
    writer->restart();
    const auto start = Clock::now();
    writer->read_back();
    return rate(writer->entries(), Clock::now() - start);
  };
}

}  // namespace shmbench
