#include <fmt/core.h>
#include <unistd.h>

#include <algorithm>
#include <chrono>
#include <optional>

#include "tools/io/output.h"
#include "tools/io/stop.h"
#include "tools/shmctl/status/status_json.h"
#include "tools/shmctl/streams.h"
#include "tools/shmctl/top/dashboard.h"
#include "tools/shmctl/top/screen.h"
#include "tools/shmctl/verbs/verbs.h"
#include "tools/text/units.h"
#include "tools/text/usage_error.h"

namespace shmctl {
namespace {

class TopVerb final : public Verb {
 public:
  void declare(Syntax& syntax) override {
    syntax.description =
        "Watch rates, lag, pending entries, memory, disk, the distance to the durable mark, and "
        "the attached processes, under the gravest of doctor's findings. j, k and the arrow and "
        "page keys scroll, and q quits. Away from a terminal it prints one frame; with --json a "
        "frame is what `ls --json` prints.";
    syntax.examples = {{"Watch every stream", "shmctl top"},
                       {"Log two frames of one", "shmctl top jobs --count 2 --interval 500ms"}};
    syntax.argument("NAME", "The streams. Default: all, new ones included.", names_);
    syntax.option("--interval", "DURATION", "The time between samples. Default: 1s.", interval_,
                  parse_duration);
    syntax.option("--count", "N", "Print N frames as plain text and exit.", frames_, parse_count);
  }

  int run(const Context& context) override {
    if (interval_.count() == 0) throw UsageError("--interval: it must be more than 0");
    if (!names_.empty()) names_ = named_or_all(names_, context.location);
    catch_stop_signals();
    if (isatty(STDOUT_FILENO) != 0 && !frames_ && !context.json) {
      watch(context);
    } else {
      print_frames(context);
    }
    return exit_done;
  }

 private:
  static std::string title(const Context& context) {
    return fmt::format("{}  {}", format_time(now()), context.location.resolved().dir);
  }

  void watch(const Context& context) const {
    using Clock = std::chrono::steady_clock;
    Dashboard dashboard{context.location};
    Screen screen;
    std::string heading;
    for (auto due = Clock::now();;) {
      if (Clock::now() >= due) {
        dashboard.update(statuses_of(names_, context.location));
        heading = title(context);
        due = Clock::now() + interval_;
      }
      screen.draw(heading, dashboard.lines(output_width()));
      // Short waits, so that a resized window is redrawn without a signal handler.
      const auto left = std::chrono::ceil<shmstream::Millis>(due - Clock::now());
      if (!screen.take_keys(std::clamp(left, shmstream::Millis{0}, stop_poll_interval))) return;
    }
  }

  void print_frames(const Context& context) const {
    Dashboard dashboard{context.location};
    dashboard.update(statuses_of(names_, context.location));
    for (std::uint64_t frame = 0; frame < frames_.value_or(1); ++frame) {
      if (!sleep_unless_stopped(interval_)) return;
      std::vector<StreamStatus> statuses = statuses_of(names_, context.location);
      if (context.json) {
        print(Json::array(statuses, status_json).line());
        continue;
      }
      dashboard.update(std::move(statuses));
      std::string text = fmt::format("{}{}\n", frame == 0 ? "" : "\n", format_time(now()));
      for (const StyledLine& line : dashboard.lines(output_width())) text += line.text + '\n';
      print(text);
    }
  }

  std::vector<std::string> names_;
  shmstream::Millis interval_{1000};
  std::optional<std::uint64_t> frames_;
};

}  // namespace

std::unique_ptr<Verb> make_top_verb() { return std::make_unique<TopVerb>(); }

}  // namespace shmctl
