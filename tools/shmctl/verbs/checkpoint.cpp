#include <fmt/core.h>
#include <shmstream/error.h>
#include <shmstream/stream.h>

#include <map>
#include <optional>

#include "tools/io/descriptors.h"
#include "tools/io/output.h"
#include "tools/io/stop.h"
#include "tools/shmctl/stream_options.h"
#include "tools/shmctl/streams.h"
#include "tools/shmctl/verbs/verbs.h"
#include "tools/text/json.h"
#include "tools/text/usage_error.h"

namespace shmctl {
namespace {

using shmstream::Stream;

constexpr std::chrono::milliseconds checkpoint_sweep_interval{250};

class CheckpointVerb final : public Verb {
 public:
  void declare(Syntax& syntax) override {
    syntax.description =
        "Stand for the checkpointer's role until SIGINT or SIGTERM: write durable streams to disk "
        "on behalf of processes that decline that work, cannot reach the data directory, or die. "
        "Streams that are created later are picked up within a second.";
    syntax.examples = {{"Serve every stream, as a service", "shmctl checkpoint --all"},
                       {"Flush one stream and exit", "shmctl checkpoint jobs --once"}};
    syntax.argument("NAME", "The streams. Default: all.", names_);
    syntax.flag("--all", "Every durable stream.", all_);
    syntax.flag("--once", "Exit once all that is there now is on disk.", once_);
    declare_io(syntax, options_.io);
  }

  int run(const Context& context) override {
    if (all_ && !names_.empty()) throw UsageError("give streams or --all, not both");
    catch_stop_signals();
    raise_descriptor_limit();
    json_ = context.json;
    options_.location = context.location;
    if (once_ && !names_.empty()) names_ = named_or_all(names_, context.location);

    sweep();
    while (!once_ && sleep_unless_stopped(checkpoint_sweep_interval)) sweep();

    int status = exit_done;
    for (auto& [name, ward] : wards_) {
      if (ward.durable && ward.stream && !ward.stream->gone()) {
        try {
          ward.stream->sync();
          announce(name, ward, "flushed");
        } catch (const shmstream::Error& error) {
          announce(name, ward, "failing", error.what());
        }
      }
      if (ward.state == "failing") status = exit_failed;
    }
    return status;
  }

 private:
  struct Ward {
    /// Held for a memory stream too, to learn when its name is free for a durable one.
    std::optional<Stream> stream;
    bool durable = false;
    std::string_view state;
    std::string error;
  };

  void sweep() {
    const std::vector<std::string> names =
        names_.empty() ? Stream::list(options_.location) : names_;
    std::map<std::string, Ward> kept;
    for (const std::string& name : names) {
      kept.insert(wards_.extract(name));
      Ward& ward = kept[name];
      try {
        tend(name, ward);
      } catch (const shmstream::Error& error) {
        ward.stream.reset();
        if (error.code() == shmstream::Errc::invalid_argument) throw;
        if (error.code() != shmstream::Errc::gone) announce(name, ward, "failing", error.what());
      }
    }
    wards_ = std::move(kept);
  }

  void tend(const std::string& name, Ward& ward) const {
    if (!ward.stream || ward.stream->gone()) {
      ward.stream = Stream::find(name, options_);
      if (!ward.stream) return announce(name, ward, "waiting");
      if (!names_.empty()) require_durable(*ward.stream, "checkpoint");
      ward.durable = ward.stream->info().storage == shmstream::Storage::durable;
      if (ward.durable) ward.stream->checkpoint();
    }
    if (!ward.durable || once_) return;
    const auto durability = ward.stream->info().durability;
    const std::string error = durability ? durability->error : "";
    announce(name, ward, error.empty() ? "serving" : "failing", error);
  }

  /// Logs a change of state, once.
  void announce(const std::string& name, Ward& ward, std::string_view state,
                const std::string& error = "") const {
    if (ward.state == state && ward.error == error) return;
    ward.state = state;
    ward.error = error;
    if (json_) {
      Json event = Json().set("stream", name).set("state", state);
      print((error.empty() ? event : event.set("error", error)).line());
    } else {
      note(fmt::format("{}: {}{}{}", name, state, error.empty() ? "" : ": ", error));
    }
  }

  std::vector<std::string> names_;
  bool all_ = false;
  bool once_ = false;
  bool json_ = false;
  shmstream::Options options_;
  std::map<std::string, Ward> wards_;
};

}  // namespace

std::unique_ptr<Verb> make_checkpoint_verb() { return std::make_unique<CheckpointVerb>(); }

}  // namespace shmctl
