#include <fmt/core.h>

#include "tools/io/output.h"
#include "tools/shmctl/status/cells.h"
#include "tools/shmctl/status/status_json.h"
#include "tools/shmctl/streams.h"
#include "tools/shmctl/verbs/verbs.h"
#include "tools/text/units.h"

namespace shmctl {
namespace {

using Labelled = std::vector<std::pair<std::string_view, std::string>>;

std::string id_with_time(shmstream::Id id) {
  // An explicit ID need not be a time. These are 2001 and 2286.
  constexpr std::uint64_t earliest = 1'000'000'000'000;
  constexpr std::uint64_t latest = 10'000'000'000'000;
  if (id.ms < earliest || id.ms >= latest) return id.str();
  const shmstream::Time time{shmstream::Millis{static_cast<std::int64_t>(id.ms)}};
  return fmt::format("{} ({})", id.str(), format_time(time));
}

std::string settings_line(const shmstream::StreamInfo& info) {
  std::string line =
      fmt::format("{} storage, retain {}", to_string(info.storage), to_string(info.retain));
  const shmstream::Limits& limits = info.limits;
  if (limits.max_len != 0) line += ", max-len " + format_count(limits.max_len);
  if (limits.max_age.count() != 0) line += ", max-age " + format_duration(limits.max_age);
  if (limits.max_bytes != 0) line += ", max-bytes " + format_size(limits.max_bytes);
  return line;
}

void add_durability(Labelled& items, const shmstream::DurabilityInfo& disk,
                    const StreamStatus& status) {
  std::string checkpointer = disk.checkpointer ? "present" : "none now";
  if (disk.last_round) {
    checkpointer +=
        fmt::format(", last round {} ago", format_duration(age_of(*disk.last_round, status)));
  }
  if (disk.io) checkpointer += fmt::format(", through {}", to_string(*disk.io));
  items.insert(items.end(),
               {{"Data", disk.path + (disk.reachable ? "" : " (out of this process's reach)")},
                {"Disk", fmt::format("{} in {} file{}", format_size(disk.disk_bytes),
                                     format_count(disk.files), disk.files == 1 ? "" : "s")},
                {"Durable mark",
                 fmt::format("{}, {} above it", disk.mark.str(), format_entries(disk.behind))},
                {"Checkpointer", checkpointer}});
  if (!disk.error.empty()) items.emplace_back("Disk error", disk.error);
}

std::string stream_summary(const StreamStatus& status) {
  const shmstream::StreamInfo& info = status.info;
  Labelled items{
      {"Stream", info.name},
      {"State", std::string{status.state()}},
      {"Settings", settings_line(info)},
      {"Entries", fmt::format("{} ({} ever added)", format_count(info.length),
                              format_count(info.entries_added))},
      {"First ID", info.length == 0 ? "-" : id_with_time(info.first_id)},
      {"Top ID", id_with_time(info.top_id)},
      {"Region", info.path},
      {"Memory", fmt::format("{} taken of {}; entries up to {}", format_size(info.memory_reserved),
                             format_size(info.memory), format_size(info.max_entry_size))},
      {"In use", fmt::format("log {} of {}, state {} of {}", format_size(info.log_memory_used),
                             format_size(info.log_memory), format_size(info.state_memory_used),
                             format_size(info.state_memory))}};
  if (info.durability) add_durability(items, *info.durability, status);
  if (status.dead_letters != 0) {
    items.emplace_back("Dead letters", format_count(status.dead_letters));
  }
  if (!info.full_because.empty()) items.emplace_back("Full because", info.full_because);
  return labelled_lines(items);
}

Table group_list(const StreamStatus& status) {
  Table table{{{"GROUP", Table::Kind::name},
               {"CONSUMERS"},
               {"LAG"},
               {"PENDING"},
               {"OLDEST"},
               {"REDELIVERED"},
               {"MISSED"},
               {"DEAD"}}};
  for (const GroupStatus& group : status.groups) {
    const shmstream::GroupInfo& info = group.info;
    table.add({info.name, format_count(info.consumers), format_count(info.lag),
               format_count(info.pending), oldest_pending_cell(info),
               format_count(info.redelivered), format_count(info.missed),
               format_count(info.dead_lettered)});
  }
  return table;
}

class InfoVerb final : public Verb {
 public:
  void declare(Syntax& syntax) override {
    syntax.description =
        "Show a stream's settings, size and durability, then its groups, their consumers, and the "
        "processes that have it open. It works while those are frozen.";
    syntax.examples = {{"As tables", "shmctl info jobs"},
                       {"For a script", "shmctl info jobs --json"}};
    syntax.argument("NAME", "The stream.", name_);
  }

  int run(const Context& context) override {
    const StreamStatus status = status_of(open_to_look(name_, context.location), context.location);
    if (context.json) {
      print(status_json(status).line());
      return exit_done;
    }
    std::string text = stream_summary(status);
    for (const Table& table : {group_list(status), consumer_table({&status, 1}, false),
                               process_table({&status, 1}, false)}) {
      if (!table.empty()) text += '\n' + table.text();
    }
    print(text);
    return exit_done;
  }

 private:
  std::string name_;
};

}  // namespace

std::unique_ptr<Verb> make_info_verb() { return std::make_unique<InfoVerb>(); }

}  // namespace shmctl
