#include "tools/commands/table.h"

#include <fmt/core.h>

#include <array>
#include <unordered_map>

#include "tools/commands/handlers.h"

namespace shmctl::commands {
namespace {

using enum Command::Flag;

constexpr auto command_table = std::to_array<Command>({
    {"auth", -2, before_auth, auth, "[username] password"},
    {"client", -2, 0, nullptr, ""},
    {"client|getname", 2, 0, client_getname, ""},
    {"client|help", 2, 0, help, ""},
    {"client|id", 2, 0, client_id, ""},
    {"client|setinfo", 4, 0, client_setinfo, "LIB-NAME|LIB-VER value"},
    {"client|setname", 3, 0, client_setname, "name"},
    {"command", -1, 0, command_info, ""},
    {"command|count", 2, 0, command_count, ""},
    {"command|help", 2, 0, help, ""},
    {"command|info", -2, 0, command_info, "[command ...]"},
    {"config", -2, 0, nullptr, ""},
    {"config|get", -3, 0, config_get, "pattern [pattern ...]"},
    {"config|help", 2, 0, help, ""},
    {"config|resetstat", 2, 0, config_resetstat, ""},
    {"config|set", -4, 0, config_set, "name value [name value ...]"},
    {"dbsize", 1, reads, dbsize, ""},
    {"del", -2, writes, del, "key [key ...]"},
    {"discard", 1, unqueued, discard, ""},
    {"echo", 2, 0, echo, "message"},
    {"exec", 1, unqueued, exec, ""},
    {"exists", -2, reads, exists, "key [key ...]"},
    {"flushall", -1, writes, flushall, "[ASYNC|SYNC]"},
    {"flushdb", -1, writes, flushall, "[ASYNC|SYNC]"},
    {"function", -2, 0, nullptr, ""},
    {"function|flush", -2, 0, function_flush, "[ASYNC|SYNC]"},
    {"function|help", 2, 0, help, ""},
    {"hello", -1, before_auth, hello, "[2|3 [AUTH username password] [SETNAME name]]"},
    {"info", -1, 0, info, "[section ...]"},
    {"keys", 2, reads, keys, "pattern"},
    {"multi", 1, unqueued, multi, ""},
    {"ping", -1, 0, ping, "[message]"},
    {"quit", -1, before_auth | unqueued, quit, ""},
    {"reset", 1, before_auth | unqueued, reset, ""},
    {"scan", -2, reads, scan, "cursor [MATCH pattern] [COUNT n] [TYPE type]"},
    {"select", 2, 0, select_database, "0"},
    {"time", 1, 0, server_time, ""},
    {"type", 2, reads, type, "key"},
    {"unlink", -2, writes, del, "key [key ...]"},
    {"xack", -4, writes, xack, "key group id [id ...]"},
    {"xackdel", -6, writes, xackdel, "key group [KEEPREF|DELREF|ACKED] IDS n id [id ...]"},
    {"xadd", -5, writes, xadd,
     "key [NOMKSTREAM] [KEEPREF|DELREF|ACKED] [IDMP producer iid|IDMPAUTO producer] "
     "[MAXLEN|MINID [=|~] threshold [LIMIT n]] *|ms-*|id field value [field value ...]"},
    {"xautoclaim", -6, writes, xautoclaim, "key group consumer min-idle start [COUNT n] [JUSTID]"},
    {"xcfgset", -2, writes, xcfgset, "key [IDMP-DURATION seconds] [IDMP-MAXSIZE n]"},
    {"xclaim", -6, writes, xclaim,
     "key group consumer min-idle id [id ...] [IDLE ms] [TIME ms] [RETRYCOUNT n] [FORCE] [JUSTID] "
     "[LASTID id]"},
    {"xdel", -3, writes, xdel, "key id [id ...]"},
    {"xdelex", -5, writes, xdelex, "key [KEEPREF|DELREF|ACKED] IDS n id [id ...]"},
    {"xgroup", -2, 0, nullptr, ""},
    {"xgroup|create", -5, writes, xgroup_create, "key group id|$ [MKSTREAM] [ENTRIESREAD n]"},
    {"xgroup|createconsumer", 5, writes, xgroup_createconsumer, "key group consumer"},
    {"xgroup|delconsumer", 5, writes, xgroup_delconsumer, "key group consumer"},
    {"xgroup|destroy", 4, writes, xgroup_destroy, "key group"},
    {"xgroup|help", 2, 0, help, ""},
    {"xgroup|setid", -5, writes, xgroup_setid, "key group id|$ [ENTRIESREAD n]"},
    {"xidmprecord", 5, writes, xidmprecord, "key producer iid id"},
    {"xinfo", -2, 0, nullptr, ""},
    {"xinfo|consumers", 4, reads, xinfo_consumers, "key group"},
    {"xinfo|groups", 3, reads, xinfo_groups, "key"},
    {"xinfo|help", 2, 0, help, ""},
    {"xinfo|stream", -3, reads, xinfo_stream, "key [FULL [COUNT n]]"},
    {"xlen", 2, reads, xlen, "key"},
    {"xnack", -7, writes, xnack,
     "key group SILENT|FAIL|FATAL IDS n id [id ...] [RETRYCOUNT n] [FORCE]"},
    {"xpending", -3, reads, xpending, "key group [[IDLE ms] start end count [consumer]]"},
    {"xrange", -4, reads, xrange, "key start end [COUNT n]"},
    {"xread", -4, reads, xread, "[COUNT n] [BLOCK ms] STREAMS key [key ...] id|$|+ [id ...]"},
    {"xreadgroup", -7, writes, xreadgroup,
     "GROUP group consumer [COUNT n] [BLOCK ms] [CLAIM min-idle] [NOACK] STREAMS key [key ...] "
     "id|> [id ...]"},
    {"xrevrange", -4, reads, xrevrange, "key end start [COUNT n]"},
    {"xsetid", -3, writes, xsetid, "key id [ENTRIESADDED n] [MAXDELETEDID id]"},
    {"xtrim", -4, writes, xtrim,
     "key MAXLEN|MINID [=|~] threshold [LIMIT n] [KEEPREF|DELREF|ACKED]"},
});

constexpr std::size_t longest_command_name = 32;

[[noreturn]] void fail_unknown_command(Args args) {
  std::string message = fmt::format("ERR unknown command '{}'", excerpt(args[0]));
  std::string shown;
  for (const std::string_view word : args.subspan(1)) {
    if (excerpt(shown) != shown) break;
    shown += fmt::format("'{}' ", excerpt(word));
  }
  if (!shown.empty()) message += ", with args beginning with: " + shown;
  fail(message);
}

/// The rows of `command`'s subcommands.
std::span<const Command> subcommands_of(const Command& command) {
  const auto after = table().subspan(&command - command_table.data() + 1);
  return {after.begin(), std::ranges::find_if_not(after, &Command::is_subcommand)};
}

}  // namespace

std::span<const Command> table() { return command_table; }

std::vector<std::string> command_names() {
  std::vector<std::string> names;
  for (const Command& command : command_table) {
    if (!command.is_subcommand()) names.push_back(to_upper(command.name));
  }
  return names;
}

const Command* find_command(std::string_view name) {
  static const auto by_name = [] {
    std::unordered_map<std::string_view, const Command*> index;
    for (const Command& command : command_table) {
      if (!command.is_subcommand()) index.emplace(command.name, &command);
    }
    return index;
  }();
  if (name.size() > longest_command_name) return nullptr;
  std::array<char, longest_command_name> lower{};
  std::ranges::transform(name, lower.begin(), to_lower);
  const auto it = by_name.find({lower.data(), name.size()});
  return it == by_name.end() ? nullptr : it->second;
}

const Command& resolve(Args args) {
  const Command* command = find_command(args[0]);
  if (command == nullptr) fail_unknown_command(args);
  const auto subcommands = subcommands_of(*command);
  if (subcommands.empty() || args.size() == 1) return *command;
  for (const Command& subcommand : subcommands) {
    if (is(args[1], subcommand.name.substr(command->name.size() + 1))) return subcommand;
  }
  fail(fmt::format("ERR unknown subcommand '{}'. Try {} HELP.", excerpt(args[1]),
                   to_upper(command->name)));
}

std::vector<std::string> usage_lines(std::string_view name) {
  std::vector<std::string> lines;
  for (const Command& command : command_table) {
    if (command.run == nullptr || !is(name, command.family())) continue;
    std::string& line = lines.emplace_back(to_upper(command.name));
    std::ranges::replace(line, '|', ' ');
    if (!command.syntax.empty()) line.append(" ").append(command.syntax);
  }
  return lines;
}

}  // namespace shmctl::commands
