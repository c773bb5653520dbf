#include "tools/shmctl/status/prometheus.h"

#include <fmt/core.h>

#include <algorithm>
#include <chrono>
#include <map>

#include "tools/text/escape.h"

namespace shmctl {
namespace {

/// Escaped twice: once to make any name valid UTF-8 and keep it distinct, once for the format.
std::string prometheus_label(std::string_view name, std::string_view bytes) {
  return fmt::format("{}={}", name, double_quoted(escaped_exactly(bytes)));
}

/// Gathers samples in any order, since the format wants each metric's together.
class Exposition {
 public:
  /// The labels of the samples that follow.
  void label(std::string labels) { labels_ = std::move(labels); }

  /// A name that ends in _total is a counter.
  void add(std::string_view name, std::string_view help, std::uint64_t value) {
    family(name, help) += fmt::format("shmstream_{}{{{}}} {}\n", name, labels_, value);
  }
  void add(std::string_view name, std::string_view help, shmstream::Millis value) {
    family(name, help) += fmt::format("shmstream_{}{{{}}} {}\n", name, labels_,
                                      std::chrono::duration<double>{value}.count());
  }
  void add_truth(std::string_view name, std::string_view help, bool value) {
    add(name, help, value ? 1 : 0);
  }

  [[nodiscard]] std::string text() const {
    std::string text;
    for (const auto& family : families_) text += family.second;
    return text;
  }

 private:
  std::string& family(std::string_view name, std::string_view help) {
    std::string& text = families_[name];
    if (text.empty()) {
      text = fmt::format("# HELP shmstream_{0} {1}\n# TYPE shmstream_{0} {2}\n", name, help,
                         name.ends_with("_total") ? "counter" : "gauge");
    }
    return text;
  }

  std::map<std::string_view, std::string> families_;
  std::string labels_;
};

void expose_stream(Exposition& out, const StreamStatus& status) {
  const shmstream::StreamInfo& info = status.info;
  out.add("entries", "Entries in the stream.", info.length);
  out.add("entries_added_total", "Entries ever appended.", info.entries_added);
  out.add("duplicates_total", "Idempotent appends that were repeats.", info.dedup.duplicates);
  out.add("dead_letters", "Entries in the stream's dead-letter stream.", status.dead_letters);
  out.add_truth("full", "Whether the stream has no room for more.", !info.full_because.empty());
  out.add("processes", "Processes that have the stream open.", status.processes.size());
  out.add("memory_limit_bytes", "The region's ceiling.", info.memory);
  out.add("memory_reserved_bytes", "Memory that the region has taken.", info.memory_reserved);
  out.add("log_memory_limit_bytes", "Memory for entries.", info.log_memory);
  out.add("log_memory_used_bytes", "Memory that holds entries.", info.log_memory_used);
  out.add("state_memory_limit_bytes", "Memory for pending rows, names and the index.",
          info.state_memory);
  out.add("state_memory_used_bytes", "Memory that holds those.", info.state_memory_used);
  if (!info.durability) return;

  const shmstream::DurabilityInfo& disk = *info.durability;
  out.add("disk_bytes", "The size of the stream's data files.", disk.disk_bytes);
  out.add("unsynced_entries", "Entries above the durable mark.", disk.behind);
  out.add("durable_entries_total", "Entries that the durable mark has passed.",
          info.entries_added - std::min(disk.behind, info.entries_added));
  out.add_truth("checkpointer_present", "Whether a live process is the checkpointer.",
                disk.checkpointer);
  out.add_truth("checkpointer_failing", "Whether the checkpointer has an error.",
                !disk.error.empty());
}

void expose_group(Exposition& out, const StreamStatus& status, const GroupStatus& group) {
  const shmstream::GroupInfo& info = group.info;
  const auto alive = std::ranges::count_if(
      group.consumers, [&](const auto& consumer) { return status.state_of(consumer) == "alive"; });
  out.add("group_lag_entries", "Entries not yet delivered to the group.", info.lag);
  out.add("group_pending_entries", "Entries delivered and not yet acknowledged.", info.pending);
  out.add("group_oldest_pending_seconds", "The longest that a consumer has held an entry.",
          info.oldest_idle.value_or(shmstream::Millis{0}));
  out.add("group_consumers", "The group's consumers.", info.consumers);
  out.add("group_consumers_alive", "Library consumers in a running process.",
          static_cast<std::uint64_t>(alive));
  out.add("group_entries_read_total", "Entries that the group's cursor has passed.",
          info.entries_read);
  out.add("group_redelivered_total", "Deliveries after an entry's first.", info.redelivered);
  out.add("group_missed_total", "Entries dropped before the group read them.", info.missed);
  out.add("group_dead_lettered_total", "Entries moved to the dead-letter stream.",
          info.dead_lettered);
}

}  // namespace

std::string prometheus_text(std::span<const StreamStatus> statuses) {
  Exposition out;
  for (const StreamStatus& status : statuses) {
    const std::string stream = prometheus_label("stream", status.info.name);
    out.label(stream);
    out.add_truth("up", "Whether the stream could be opened.", !status.failure);
    if (status.failure) continue;
    expose_stream(out, status);
    for (const GroupStatus& group : status.groups) {
      out.label(stream + ',' + prometheus_label("group", group.info.name));
      expose_group(out, status, group);
    }
  }
  return out.text();
}

}  // namespace shmctl
