#include <fmt/format.h>
#include <shmstream/stream.h>

#include <optional>

#include "tools/io/output.h"
#include "tools/shmctl/cli/confirm.h"
#include "tools/shmctl/status/table.h"
#include "tools/shmctl/stream_options.h"
#include "tools/shmctl/streams.h"
#include "tools/shmctl/verbs/verbs.h"
#include "tools/text/settings_json.h"
#include "tools/text/units.h"
#include "tools/text/usage_error.h"

namespace shmctl {
namespace {

using shmstream::Millis;
using shmstream::Stream;

/// What the change would discard at once, or nothing.
std::string loss_from(const shmstream::LimitsChange& change, const shmstream::StreamInfo& info) {
  std::vector<std::string> losses;
  if (const auto most = change.max_len.value_or(0); most != 0 && info.length > most) {
    losses.push_back("drop the oldest " + format_entries(info.length - most));
  }
  if (const auto age = change.max_age.value_or(Millis{});
      age != Millis{} && info.length != 0 && info.first_id < shmstream::Id::at(now() - age)) {
    losses.push_back("drop the entries older than " + format_duration(age));
  }
  const std::uint64_t held = info.durability ? info.durability->disk_bytes : info.log_memory_used;
  if (const auto most = change.max_bytes.value_or(0); most != 0 && held > most) {
    losses.push_back(fmt::format("drop about {} of the oldest entries", format_size(held - most)));
  }
  if ((change.dedup_window || change.dedup_keys) && info.dedup.keys != 0) {
    losses.emplace_back("forget the keys of idempotent appends");
  }
  return fmt::to_string(fmt::join(losses, " and "));
}

class ConfigVerb final : public Verb {
 public:
  void declare(Syntax& syntax) override {
    syntax.description =
        "Change the limits of a stream or a group while it runs, and print them. With no change it "
        "only prints. It asks first if a new limit drops entries at once.";
    syntax.examples = {{"Keep a week of entries", "shmctl config jobs --max-age 7d"},
                       {"Take work away from members that hang",
                        "shmctl config jobs --group workers --redeliver-after 30s"}};
    syntax.argument("NAME", "The stream.", name_);
    confirmation_.declare(syntax);
    syntax.section("Limits of the stream");
    declare_limits(syntax, limits_);
    syntax.section("Limits of a group");
    syntax.option("-g,--group", "GROUP", "The group.", group_);
    declare_group_settings(syntax, change_);
  }

  int run(const Context& context) override {
    const bool stream_changes = limits_.max_len || limits_.max_age || limits_.max_bytes ||
                                limits_.flush_interval || limits_.dedup_window ||
                                limits_.dedup_keys;
    const bool group_changes = change_.redeliver_after || change_.max_deliveries;
    if (group_changes && !group_) throw UsageError("a group's limits need --group");
    if (stream_changes && group_) throw UsageError("a stream's limits do not go with --group");

    const Stream stream = stream_changes || group_changes ? open_to_change(name_, context.location)
                                                          : open_to_look(name_, context.location);
    if (group_) {
      const shmstream::Group group = existing_group(stream, *group_);
      if (group_changes) {
        group.configure(change_);
        stream.sync();
      }
      const shmstream::GroupSettings settings = group.info().settings;
      print(context.json ? group_settings_json(settings).line() : describe(settings));
      return exit_done;
    }
    if (stream_changes) {
      if (const std::string loss = loss_from(limits_, stream.info()); !loss.empty()) {
        confirmation_.require(loss);
      }
      stream.configure(limits_);
      stream.sync();
    }
    print(context.json ? limits_json(stream.limits()).line() : describe(stream.limits()));
    return exit_done;
  }

 private:
  static std::string describe(const shmstream::Limits& limits) {
    return labelled_lines({
        {"max-len", limits.max_len == 0 ? "none" : format_count(limits.max_len)},
        {"max-age", limits.max_age == Millis{} ? "none" : format_duration(limits.max_age)},
        {"max-bytes", limits.max_bytes == 0 ? "none" : format_size(limits.max_bytes)},
        {"flush-interval", format_duration(limits.flush_interval)},
        {"dedup-window", format_duration(limits.dedup_window)},
        {"dedup-keys", format_count(limits.dedup_keys)},
    });
  }

  static std::string describe(const shmstream::GroupSettings& settings) {
    const Millis lease = settings.redeliver_after;
    const std::uint32_t most = settings.max_deliveries;
    return labelled_lines({
        {"redeliver-after", lease == Millis{} ? "never" : format_duration(lease)},
        {"max-deliveries", most == 0 ? "none" : format_count(most)},
    });
  }

  std::string name_;
  std::optional<std::string> group_;
  shmstream::LimitsChange limits_;
  shmstream::GroupChange change_;
  Confirmation confirmation_;
};

}  // namespace

std::unique_ptr<Verb> make_config_verb() { return std::make_unique<ConfigVerb>(); }

}  // namespace shmctl
