#include "tools/shmctl/status/cells.h"

#include <fmt/format.h>

#include <algorithm>

#include "tools/text/units.h"

namespace shmctl {
namespace {

std::string roles_of(const shmstream::ProcessInfo& process) {
  std::vector<std::string> roles;
  const auto add = [&roles](std::uint32_t count, std::string_view role) {
    if (count == 1) roles.emplace_back(role);
    if (count > 1) roles.push_back(fmt::format("{} {}s", count, role));
  };
  add(process.producers, "producer");
  add(process.readers, "reader");
  add(process.consumers, "consumer");
  add(process.checkpointer ? 1 : 0, "checkpointer");
  return roles.empty() ? "-" : fmt::to_string(fmt::join(roles, ", "));
}

}  // namespace

shmstream::Millis age_of(shmstream::Time then, const StreamStatus& status) {
  return std::max(status.taken - then, shmstream::Millis{0});
}

std::string memory_cell(const shmstream::StreamInfo& info) {
  return fmt::format("{}%",
                     100 * info.log_memory_used / std::max<std::uint64_t>(info.log_memory, 1));
}

std::string disk_cell(const shmstream::StreamInfo& info) {
  return info.durability ? format_size(info.durability->disk_bytes) : "-";
}

std::string oldest_pending_cell(const shmstream::GroupInfo& group) {
  return group.oldest_idle ? format_duration(*group.oldest_idle) : "-";
}

std::string group_cell(const StreamStatus& status, const GroupStatus& group, bool qualified) {
  return qualified ? status.info.name + '/' + group.info.name : group.info.name;
}

Table consumer_table(std::span<const StreamStatus> statuses, bool qualified) {
  using enum Table::Kind;
  Table table{
      {{"CONSUMER", name}, {"GROUP", name}, {"STATE", text}, {"PID"}, {"PENDING"}, {"IDLE"}}};
  for (const StreamStatus& status : statuses) {
    for (const GroupStatus& group : status.groups) {
      for (const shmstream::ConsumerInfo& consumer : group.consumers) {
        table.add({consumer.name, group_cell(status, group, qualified),
                   std::string{status.state_of(consumer)},
                   consumer.pid == 0 ? "-" : std::to_string(consumer.pid),
                   format_count(consumer.pending),
                   format_duration(age_of(consumer.active.value_or(consumer.seen), status))});
      }
    }
  }
  return table;
}

Table process_table(std::span<const StreamStatus> statuses, bool qualified) {
  using enum Table::Kind;
  std::vector<Table::Column> columns{
      {"PID", text}, {"COMMAND", name}, {"STATE", text}, {"PINS"}, {"ROLES", name}};
  if (qualified) columns.insert(columns.begin() + 2, {"STREAM", name});
  Table table{columns};
  for (const StreamStatus& status : statuses) {
    for (const ProcessStatus& process : status.processes) {
      std::vector<std::string> cells{std::to_string(process.info.pid),
                                     process.command.empty() ? "?" : process.command,
                                     process.stopped ? "stopped" : "alive",
                                     std::to_string(process.info.pins), roles_of(process.info)};
      if (qualified) cells.insert(cells.begin() + 2, status.info.name);
      table.add(std::move(cells));
    }
  }
  return table;
}

}  // namespace shmctl
