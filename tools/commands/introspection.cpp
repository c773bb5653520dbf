// What the server says about itself and its commands.

#include <fmt/core.h>
#include <unistd.h>

#include <array>

#include "tools/commands/handlers.h"

namespace shmctl::commands {
namespace {

std::string server_section(const Instance& instance) {
  return fmt::format(
      "redis_version:{}\r\nshmstream_version:{}\r\nredis_mode:standalone\r\nprocess_id:{}\r\n"
      "uptime_in_seconds:{}\r\n",
      redis_version, shmstream::version(), getpid(),
      std::chrono::floor<std::chrono::seconds>(Clock::now() - instance.started).count());
}

std::string clients_section(const Instance& instance) {
  return fmt::format("connected_clients:{}\r\nblocked_clients:{}\r\n", instance.sessions,
                     instance.sessions_waiting);
}

std::string stats_section(const Instance& instance) {
  std::uint64_t calls = 0;
  std::uint64_t errors = 0;
  for (const CommandStatistics& counted : instance.statistics.commands) calls += counted.calls;
  for (const auto& [code, count] : instance.statistics.errors) errors += count;
  return fmt::format(
      "total_connections_received:{}\r\ntotal_commands_processed:{}\r\ntotal_error_replies:{}\r\n",
      instance.sessions_started, calls, errors);
}

std::string commandstats_section(const Instance& instance) {
  std::string text;
  for (std::size_t i = 0; i < table().size(); ++i) {
    const CommandStatistics& counted = instance.statistics.commands[i];
    if (counted.calls == 0 && counted.rejected == 0) continue;
    const double usec = std::chrono::duration<double, std::micro>{counted.time}.count() /
                        static_cast<double>(std::max<std::uint64_t>(counted.timed_calls, 1));
    text += fmt::format(
        "cmdstat_{}:calls={},usec={:.0f},usec_per_call={:.2f},rejected_calls={},failed_calls={}"
        "\r\n",
        table()[i].name, counted.calls, usec * static_cast<double>(counted.calls), usec,
        counted.rejected, counted.failed);
  }
  return text;
}

std::string errorstats_section(const Instance& instance) {
  std::string text;
  for (const auto& [code, count] : instance.statistics.errors) {
    text += fmt::format("errorstat_{}:count={}\r\n", code, count);
  }
  return text;
}

std::string keyspace_section(const Instance& instance) {
  const std::size_t count = instance.keys.names().size();
  return count == 0 ? "" : fmt::format("db0:keys={},expires=0,avg_ttl=0\r\n", count);
}

struct InfoSection {
  std::string_view title;
  std::string (*text)(const Instance&);
  bool by_default = true;
};

constexpr auto info_sections = std::to_array<InfoSection>({
    {"Server", server_section},
    {"Clients", clients_section},
    {"Persistence", [](const Instance&) { return std::string{"loading:0\r\n"}; }},
    {"Stats", stats_section},
    {"Replication",
     [](const Instance&) { return std::string{"role:master\r\nconnected_slaves:0\r\n"}; }},
    {"Commandstats", commandstats_section, false},
    {"Errorstats", errorstats_section},
    {"Cluster", [](const Instance&) { return std::string{"cluster_enabled:0\r\n"}; }},
    {"Keyspace", keyspace_section},
});

bool is_asked_for(const InfoSection& section, Args words) {
  if (words.empty()) return section.by_default;
  return std::ranges::any_of(words, [&](std::string_view word) {
    return is(word, "all") || is(word, "everything") ||
           (is(word, "default") && section.by_default) || to_upper(word) == to_upper(section.title);
  });
}

/// Key positions are left at 0: only cluster clients route by them.
void describe_command(Reply& reply, const Command* command) {
  if (command == nullptr) return reply.nil();
  reply.array(10);
  reply.string(command->name);
  reply.integer(command->arity);
  const bool touches_keys = command->touches_keys();
  reply.array(touches_keys ? 1 : 0);
  if (touches_keys) reply.status((command->flags & Command::writes) != 0 ? "write" : "readonly");
  for (int position = 0; position < 3; ++position) reply.integer(0);
  for (int list = 0; list < 4; ++list) reply.array(0);
}

}  // namespace

void info(Call& call) {
  std::string text;
  for (const InfoSection& section : info_sections) {
    if (!is_asked_for(section, call.args.subspan(1))) continue;
    text += fmt::format("{}# {}\r\n{}", text.empty() ? "" : "\r\n", section.title,
                        section.text(call.instance));
  }
  call.reply.text(text);
}

void server_time(Call& call) {
  using namespace std::chrono_literals;
  const auto time = std::chrono::system_clock::now().time_since_epoch();
  call.reply.array(2);
  call.reply.string(std::to_string(time / 1s));
  call.reply.string(std::to_string(time % 1s / 1us));
}

void command_info(Call& call) {
  const auto names = call.args.size() > 2
                         ? std::vector<std::string>{call.args.begin() + 2, call.args.end()}
                         : command_names();
  call.reply.array(names.size());
  for (const std::string& name : names) describe_command(call.reply, find_command(name));
}

void command_count(Call& call) { call.reply.integer(command_names().size()); }

void help(Call& call) {
  const auto lines = usage_lines(call.args[0]);
  call.reply.array(lines.size());
  for (const std::string& line : lines) call.reply.status(line);
}

}  // namespace shmctl::commands
