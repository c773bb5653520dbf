#include <fmt/core.h>

#include <algorithm>
#include <filesystem>

#include "tools/shmctl/status/cells.h"
#include "tools/shmctl/status/diagnosis.h"
#include "tools/shmctl/streams.h"
#include "tools/text/escape.h"
#include "tools/text/units.h"

namespace shmctl {
namespace {

using shmstream::Errc;
using shmstream::Id;
using shmstream::Millis;

/// Beyond the flush interval. A round takes milliseconds on a healthy disk.
constexpr Millis checkpointer_patience{3'000};
constexpr Millis pending_patience{30'000};
constexpr std::uint64_t crowded_state_percent = 90;

/// The checks of one stream. Each adds what it finds.
class StreamExamination {
  using enum Finding::Level;

 public:
  StreamExamination(const StreamStatus& status, const shmstream::Location& location,
                    std::vector<Finding>& findings)
      : status_(status), info_(status.info), location_(location), findings_(findings) {}

  void run() {
    if (status_.failure) return check_opening(*status_.failure);
    check_room();
    if (info_.durability) check_durability(*info_.durability);
    for (const GroupStatus& group : status_.groups) {
      check_members(group);
      check_losses(group.info);
    }
    check_dead_letters();
  }

 private:
  void check_opening(const shmstream::Error& error) {
    const shmstream::Location where = location_.resolved();
    if (error.code() == Errc::permission) {
      add(problem, "permissions", error.what(),
          {{"See who owns it, and run as that user", "ls -la " + shell_word(where.dir)},
           {"To share a stream among users, create it with --mode 0660 and --owner-group"}});
    } else if (error.code() == Errc::mismatch) {
      add(problem, "data-dir-mismatch", error.what(),
          {{"Set SHMSTREAM_DATA_DIR to the directory that the stream was created with"}});
    } else if (error.code() == Errc::damaged) {
      add(problem, "damaged", error.what(),
          {{fmt::format("If that is the region, in {}, move the file away: a durable stream is "
                        "then rebuilt from disk",
                        where.dir)},
           {"If it is a data file, set the damage aside", command("verify", "--repair")},
           {"Or remove the stream and all its data", command("rm")}});
    } else {
      add(problem, "unreadable", error.what(), {});
    }
  }

  /// The group whose oldest unfinished entry is the oldest of all.
  [[nodiscard]] const GroupStatus* slowest_group() const {
    const GroupStatus* slowest = nullptr;
    Id oldest = Id::max();
    for (const GroupStatus& group : status_.groups) {
      if (group.info.lag + group.info.pending == 0) continue;
      const Id needed = group.info.first_pending_id.value_or(group.info.last_delivered_id.next());
      if (needed > oldest) continue;
      oldest = needed;
      slowest = &group;
    }
    return slowest;
  }

  void check_room() {
    if (100 * info_.state_memory_used > crowded_state_percent * info_.state_memory) {
      add(warning, "state-memory",
          fmt::format("{} of the {} for pending entries and names is in use; at the limit, groups "
                      "get no new entries",
                      format_size(info_.state_memory_used), format_size(info_.state_memory)),
          {{"Acknowledge entries sooner, or create the stream with a larger --state-memory"}});
    }
    if (info_.full_because.empty()) return;

    std::vector<Fix> fixes;
    const GroupStatus* slowest = slowest_group();
    const bool consumed = info_.retain == shmstream::Retain::consumed;
    if (info_.durability && info_.durability->behind != 0) {
      fixes.push_back({"Write the backlog to disk", command("checkpoint", "--once")});
    } else if (consumed && slowest != nullptr) {
      fixes = {work_off(slowest->info), remove_group(slowest->info)};
      blamed_ = slowest;
    } else if (consumed && status_.groups.empty()) {
      fixes.push_back({"Start a group", command("consume", "--group workers")});
    } else if (info_.retain == shmstream::Retain::all && !info_.durability) {
      fixes.push_back({"Drop the older half, and keep it at that length",
                       command("config", fmt::format("--max-len {}", info_.length / 2 + 1))});
    } else {
      fixes.push_back({"See what holds its memory and its disk", command("info")});
    }
    add(problem, "stream-full", "full: " + info_.full_because, std::move(fixes));
  }

  void check_durability(const shmstream::DurabilityInfo& disk) {
    const Fix flush{"Write them now", command("checkpoint", "--once")};
    const Fix serve{"Keep a checkpointer running", command("checkpoint")};
    const std::string exposed = fmt::format("{} not yet on disk", format_entries(disk.behind));
    if (!disk.reachable) {
      add(problem, "data-dir-mismatch",
          fmt::format("its data is in {}, which this process cannot find or which belongs to "
                      "another stream",
                      disk.path),
          {{"Mount or restore that folder, and name the directory that holds it",
            "export SHMSTREAM_DATA_DIR=" +
                shell_word(std::filesystem::path{disk.path}.parent_path().string())}});
    }
    if (!disk.error.empty()) {
      add(problem, "disk-error", fmt::format("the checkpointer fails: {}; {}", disk.error, exposed),
          {{"Free space or mend the disk; writing resumes by itself",
            "df -h " + shell_word(disk.path)}});
    } else if (disk.behind != 0 && !disk.checkpointer) {
      add(problem, "no-checkpointer", "no process is its checkpointer; " + exposed, {flush, serve});
    } else if (disk.behind != 0 && is_stalled(disk)) {
      add(problem, "checkpointer-stalled", "the checkpointer has stalled; " + exposed,
          {flush, serve});
    }
  }

  [[nodiscard]] bool is_stalled(const shmstream::DurabilityInfo& disk) const {
    const auto frozen = [](const ProcessStatus& process) {
      return process.info.checkpointer && process.stopped;
    };
    return std::ranges::any_of(status_.processes, frozen) ||
           (disk.last_round && age_of(*disk.last_round, status_) >
                                   info_.limits.flush_interval + checkpointer_patience);
  }

  void check_members(const GroupStatus& group) {
    const shmstream::GroupInfo& info = group.info;
    const Fix lease{"Have the group take entries away from members that hang",
                    command("config", group_option(info) + " --redeliver-after 30s")};
    bool served = false;
    bool explained = &group == blamed_;
    for (const shmstream::ConsumerInfo& consumer : group.consumers) {
      const std::string_view state = status_.state_of(consumer);
      // A Redis-style consumer has no process: it counts while it keeps asking.
      const bool asking = state == "detached" && consumer.pid == 0 &&
                          age_of(consumer.seen, status_) < pending_patience;
      served = served || state == "alive" || asking;
      if (state != "stopped" || consumer.pending == 0) continue;
      explained = true;
      add(problem, "consumer-stopped",
          fmt::format("consumer '{}' of group '{}' is stopped and holds {}", consumer.name,
                      info.name, format_entries(consumer.pending)),
          {{"Resume it", fmt::format("kill -CONT {}", consumer.pid)}, lease});
    }
    if (explained) return;
    if (!served && info.lag + info.pending != 0) {
      add(warning, "group-unserved",
          fmt::format("group '{}' has {} unread and {} pending, and no running consumer", info.name,
                      format_entries(info.lag), format_count(info.pending)),
          {work_off(info), remove_group(info)});
    } else if (info.oldest_idle && *info.oldest_idle > pending_patience) {
      add(warning, "pending-old",
          fmt::format("group '{}' has had an entry pending for {}", info.name,
                      format_duration(*info.oldest_idle)),
          {{"See who holds it", command("XPENDING", shell_word(info.name) + " - + 10")}, lease});
    }
  }

  void check_losses(const shmstream::GroupInfo& group) {
    if (group.missed == 0) return;
    add(warning, "entries-missed",
        fmt::format("{} dropped before group '{}' read them", format_entries(group.missed),
                    group.name),
        {{"Add consumers, or keep more; this shows the limits", command("config")}});
  }

  void check_dead_letters() {
    if (status_.dead_letters == 0) return;
    add(warning, "dead-letters",
        fmt::format("{} failed too often and went to '{}'", format_entries(status_.dead_letters),
                    status_.dead_letter_name),
        {{"Look at them", command_for(location_, "tail", status_.dead_letter_name)},
         {"Put them back", command("requeue")}});
  }

  [[nodiscard]] Fix work_off(const shmstream::GroupInfo& group) const {
    return {fmt::format("Start the group's workers, or save its {} to a file",
                        format_entries(group.lag + group.pending)),
            command("consume", group_option(group) + " --idle-exit 1s --json") + " >>saved.jsonl"};
  }

  [[nodiscard]] Fix remove_group(const shmstream::GroupInfo& group) const {
    return {"Or remove the group, if nobody needs it", command("rm", group_option(group))};
  }

  static std::string group_option(const shmstream::GroupInfo& group) {
    return "--group " + shell_word(group.name);
  }

  [[nodiscard]] std::string command(std::string_view verb, std::string_view options = "") const {
    return command_for(location_, verb, info_.name, options);
  }

  void add(Finding::Level level, std::string_view check, std::string cause,
           std::vector<Fix> fixes) {
    findings_.push_back({level, check, info_.name, std::move(cause), std::move(fixes)});
  }

  const StreamStatus& status_;
  const shmstream::StreamInfo& info_;
  const shmstream::Location& location_;
  std::vector<Finding>& findings_;
  /// The group that holds back a full stream, which need not be reported twice.
  const GroupStatus* blamed_ = nullptr;
};

}  // namespace

std::string_view to_string(Finding::Level level) {
  if (level == Finding::Level::problem) return "problem";
  return level == Finding::Level::warning ? "warning" : "note";
}

std::vector<Finding> diagnose_streams(std::span<const StreamStatus> statuses,
                                      const shmstream::Location& location) {
  std::vector<Finding> findings;
  for (const StreamStatus& status : statuses) StreamExamination{status, location, findings}.run();
  std::ranges::stable_sort(findings, {}, &Finding::level);
  return findings;
}

}  // namespace shmctl
