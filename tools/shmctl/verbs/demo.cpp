#include <fmt/core.h>
#include <shmstream/stream.h>
#include <unistd.h>

#include "tools/io/output.h"
#include "tools/io/stop.h"
#include "tools/shmctl/demo/scenes.h"
#include "tools/shmctl/verbs/verbs.h"
#include "tools/text/json.h"
#include "tools/text/units.h"

namespace shmctl {
namespace {

using shmstream::Stream;

constexpr std::uint64_t demo_memory = std::uint64_t{8} << 20U;

template <class Unit>
double measured_in(std::chrono::nanoseconds duration) {
  return std::chrono::duration<double, Unit>{duration}.count();
}

class DemoVerb final : public Verb {
 public:
  void declare(Syntax& syntax) override {
    syntax.description =
        "Show a stream at work between real processes: first the latency, then the rate, with one "
        "consumer killed by SIGKILL on the way. Each entry is counted outside the stream, and the "
        "exit status is 1 if any was lost. The demo's stream is removed afterwards.";
    syntax.examples = {
        {"Take a look", "shmctl demo"},
        {"Run long enough to watch with `shmctl top`", "shmctl demo --entries 200000000"}};
    syntax.option("--entries", "N", "How many entries to send. Default: 10000000.", entries_,
                  count_within<std::uint64_t>(10'000, 1'000'000'000));
  }

  int run(const Context& context) override {
    catch_stop_signals();
    json_ = context.json;
    DemoStage stage{fmt::format("demo-{}", getpid()),
                    {.storage = shmstream::Storage::memory,
                     .retain = shmstream::Retain::consumed,
                     .memory = demo_memory,
                     .location = context.location,
                     .create = shmstream::Create::exclusive,
                     .prefault = true,
                     .append_timeout = shmstream::forever}};
    Stream::open(stage.stream, stage.options);
    stage.options.create = shmstream::Create::never;
    try {
      const int status = play(stage);
      Stream::remove(stage.stream, context.location);
      return status;
    } catch (const std::exception&) {
      Stream::remove(stage.stream, context.location);
      throw;
    }
  }

 private:
  [[nodiscard]] int play(const DemoStage& stage) const {
    tell(
        fmt::format("Stream '{}': {} of shared memory, {}-byte entries, no broker.\n\n"
                    "One producer process, one consumer process, one entry at a time\n",
                    stage.stream, format_size(demo_memory), demo_entry_size));
    const DemoLatency latency = measure_latency(stage);
    tell(
        fmt::format("  latency   median {:.2f} us, p99 {:.2f} us, over {}\n\n"
                    "Two producer processes, a group of two consumer processes, {}\n",
                    measured_in<std::micro>(latency.median), measured_in<std::micro>(latency.p99),
                    format_entries(latency.samples), format_entries(entries_)));

    const DemoFlow flow = measure_flow(stage, entries_);
    const double rate = static_cast<double>(entries_) / measured_in<std::ratio<1>>(flow.elapsed);
    tell(fmt::format(
        "  SIGKILL   to consumer {}, while it held {}\n"
        "  takeover  the other consumer had them {:.1f} ms later\n"
        "  rate      {} entries a second, appended, delivered and acknowledged\n"
        "  result    {} handled once, {} more than once, {} lost\n",
        flow.killed_pid, format_entries(flow.held), measured_in<std::milli>(flow.takeover),
        format_compact(rate), format_count(flow.handled_once), format_count(flow.handled_again),
        format_count(flow.lost)));
    if (json_) {
      print(Json()
                .set("latency_median_ns", latency.median.count())
                .set("latency_p99_ns", latency.p99.count())
                .set("entries", entries_)
                .set("entries_per_second", static_cast<std::uint64_t>(rate))
                .set("held_when_killed", flow.held)
                .set("takeover_ns", flow.takeover.count())
                .set("handled_once", flow.handled_once)
                .set("handled_again", flow.handled_again)
                .set("lost", flow.lost)
                .line());
    }
    return flow.lost == 0 ? exit_done : exit_failed;
  }

  void tell(std::string_view text) const {
    if (!json_) print(text);
  }

  std::uint64_t entries_ = 10'000'000;
  bool json_ = false;
};

}  // namespace

std::unique_ptr<Verb> make_demo_verb() { return std::make_unique<DemoVerb>(); }

}  // namespace shmctl
