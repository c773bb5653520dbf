#include "tools/bridge/bridge.h"

#include <fmt/core.h>

#include <optional>

#include "tools/io/stop.h"
#include "tools/shmctl/outcome.h"
#include "tools/shmctl/stream_options.h"
#include "tools/shmctl/verbs/verbs.h"
#include "tools/text/units.h"
#include "tools/text/usage_error.h"

namespace shmctl {
namespace {

class BridgeVerb final : public Verb {
 public:
  void declare(Syntax& syntax) override {
    syntax.description = fmt::format(
        "Mirror a stream to or from Redis or Valkey, a cluster included. IDs are kept, so a "
        "restart of either side loses and doubles nothing. A URL is "
        "redis://[USER@]HOST[:PORT][/DB], HOST:PORT or a unix socket's path. The password comes "
        "from a file or ${}.",
        bridge_password_variable);
    syntax.examples = {
        {"Copy a Redis stream here", "shmctl bridge orders --from ./redis.sock --once"},
        {"Keep a copy on a server", "shmctl bridge jobs --to redis://localhost:6379"}};
    syntax.argument("NAME", "The stream.", options_.stream);
    syntax.option("--to", "URL", "Mirror the stream to this server.", to_);
    syntax.option("--from", "URL", "Mirror this server's stream here.", from_);
    syntax.option("--key", "KEY", "The Redis key. Default: the stream's name.", options_.key);
    syntax.option("--password-file", "FILE", "Holds the server's password.",
                  options_.password_file);
    syntax.flag("--once", "Exit when the target has caught up.", options_.once);
    syntax.option(
        "--give-up", "DURATION",
        "Fail once the server has been out of reach this long. Default: never, or 30s with --once.",
        options_.give_up, parse_duration);
    syntax.flag("--skip-gaps", "Go on when the source dropped entries that the target never got.",
                options_.skip_gaps);
    declare_stream_settings(syntax, options_.open);
    declare_process_options(syntax, options_.open);
  }

  int run(const Context& context) override {
    using Direction = BridgeOptions::Direction;
    if (to_.has_value() == from_.has_value()) throw UsageError("give either --to or --from");
    catch_stop_signals();
    options_.direction = to_ ? Direction::to_redis : Direction::from_redis;
    options_.url = to_.value_or(from_.value_or(""));
    options_.open.location = context.location;
    const Bridged bridged = bridge(options_);
    report_outcome(context.json,
                   Json()
                       .set("stream", options_.stream)
                       .set("entries", bridged.entries)
                       .set("last_id", bridged.last_id),
                   fmt::format("Mirrored {}, up to {}.", format_entries(bridged.entries),
                               bridged.last_id.str()));
    return exit_done;
  }

 private:
  std::optional<std::string> to_;
  std::optional<std::string> from_;
  BridgeOptions options_;
};

}  // namespace

std::unique_ptr<Verb> make_bridge_verb() { return std::make_unique<BridgeVerb>(); }

}  // namespace shmctl
