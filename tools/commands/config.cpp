// CONFIG's subcommands. Settings last as long as the process.

#include <fmt/core.h>

#include <array>
#include <utility>

#include "tools/commands/handlers.h"

namespace shmctl::commands {
namespace {

struct Setting {
  std::string_view name;
  /// The least is 1.
  std::int64_t most;
  std::int64_t (*get)(Instance&);
  void (*set)(Instance&, std::int64_t);
};

constexpr shmstream::Limits default_limits;

constexpr auto settings = std::to_array<Setting>({
    {"stream-idmp-duration", shmstream::limits::max_dedup_seconds,
     [](Instance& in) -> std::int64_t {
       return in.keys.options().limits.dedup_window.value_or(default_limits.dedup_window).count();
     },
     [](Instance& in, std::int64_t value) {
       in.keys.options().limits.dedup_window = std::chrono::seconds{value};
     }},
    {"stream-idmp-maxsize", shmstream::limits::max_dedup_keys,
     [](Instance& in) -> std::int64_t {
       return in.keys.options().limits.dedup_keys.value_or(default_limits.dedup_keys);
     },
     [](Instance& in, std::int64_t value) {
       in.keys.options().limits.dedup_keys = static_cast<std::uint32_t>(value);
     }},
    {"stream-node-max-entries", 1'000'000,
     [](Instance& in) { return static_cast<std::int64_t>(in.trim_step); },
     [](Instance& in, std::int64_t value) { in.trim_step = value; }},
});

}  // namespace

void config_get(Call& call) {
  // What tools ask about: there is one database, and neither of Redis's own kinds of file.
  std::vector<std::pair<std::string_view, std::string>> values{
      {"appendonly", "no"}, {"databases", "1"}, {"save", ""}};
  for (const Setting& setting : settings) {
    values.emplace_back(setting.name, std::to_string(setting.get(call.instance)));
  }
  std::erase_if(values, [&](const auto& value) {
    return std::ranges::none_of(call.args.subspan(2), [&](std::string_view pattern) {
      return matches(to_upper(pattern), to_upper(value.first));
    });
  });
  call.reply.map(values.size());
  for (const auto& [name, value] : values) call.reply.key(name).string(value);
}

void config_set(Call& call) {
  if (call.args.size() % 2 != 0) fail_syntax();
  std::vector<std::pair<const Setting*, std::int64_t>> changes;
  for (Args words = call.args.subspan(2); !words.empty(); words = words.subspan(2)) {
    const auto* setting =
        std::ranges::find_if(settings, [&](const Setting& it) { return is(words[0], it.name); });
    if (setting == settings.end()) {
      fail(
          fmt::format("ERR Unknown option or number of arguments for CONFIG SET - '{}'", words[0]));
    }
    const std::int64_t value = try_integer(words[1]).value_or(0);
    if (value < 1 || value > setting->most) {
      fail(fmt::format(
          "ERR CONFIG SET failed (possibly related to argument '{}') - argument must be between 1 "
          "and {} inclusive",
          setting->name, setting->most));
    }
    changes.emplace_back(setting, value);
  }
  for (const auto& [setting, value] : changes) setting->set(call.instance, value);
  call.reply.ok();
}

void config_resetstat(Call& call) {
  Statistics& statistics = call.instance.statistics;
  std::ranges::fill(statistics.commands, CommandStatistics{});  // The session refers to one.
  statistics.errors.clear();
  call.reply.ok();
}

}  // namespace shmctl::commands
