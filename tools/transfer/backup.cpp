#include "tools/transfer/backup.h"

#include <fmt/core.h>
#include <shmstream/error.h>

#include <unordered_map>

#include "tools/transfer/entry_json.h"

namespace shmctl {
namespace {

constexpr std::size_t rows_per_look = 4096;

std::string json_of(std::string_view bytes) {
  std::string json;
  append_bytes_json(json, bytes);
  return json;
}

}  // namespace

Snapshot::Snapshot(const shmstream::Stream& stream) {
  for (const shmstream::Group& group : stream.groups()) {
    try {
      groups_.push_back(save(group));
    } catch (const shmstream::Error& error) {
      // A group that was destroyed meanwhile has no place in the backup.
      if (error.code() != shmstream::Errc::no_group) throw;
    }
  }
  info_ = stream.info();
}

Snapshot::SavedGroup Snapshot::save(const shmstream::Group& group) {
  SavedGroup saved{group.info(), {}, {}};
  std::unordered_map<std::string, std::uint32_t> indexes;
  const auto index_of = [&](const std::string& consumer) {
    const auto [found, added] =
        indexes.try_emplace(consumer, static_cast<std::uint32_t>(saved.consumers.size()));
    if (added) saved.consumers.push_back(consumer);
    return found->second;
  };
  for (const shmstream::ConsumerInfo& consumer : group.consumers()) index_of(consumer.name);

  // The upper bound keeps a busy group from drawing the scan out.
  shmstream::PendingQuery query{.last = group.pending_summary().last, .count = rows_per_look};
  for (auto rows = group.pending(query); !rows.empty(); rows = group.pending(query)) {
    for (const shmstream::PendingRow& row : rows) {
      const std::uint32_t owner = row.consumer ? index_of(*row.consumer) : no_owner;
      saved.rows.push_back({row.id, row.delivered, row.deliveries, owner});
    }
    if (rows.back().id == query.last) break;
    query.first = rows.back().id.next();
  }

  // What was delivered during the scan lies after the saved cursor, and will come again as new.
  const shmstream::Id cursor_now = group.info().last_delivered_id;
  std::erase_if(saved.rows, [&](const Row& row) {
    return row.id > saved.info.last_delivered_id && row.id <= cursor_now;
  });
  return saved;
}

void Snapshot::write_header(Output& out) const {
  const shmstream::Limits& limits = info_.limits;
  out.line(fmt::format(
      R"({{"{}":{{"format":{},"stream":{},"storage":"{}","retain":"{}","memory":{},)"
      R"("state_memory":{},"max_len":{},"max_age_ms":{},"max_bytes":{},"flush_interval_ms":{},)"
      R"("dedup_window_s":{},"dedup_keys":{}}}}})",
      backup_header, backup_format, json_of(info_.name), to_string(info_.storage),
      to_string(info_.retain), info_.memory, info_.state_memory, limits.max_len,
      limits.max_age.count(), limits.max_bytes, limits.flush_interval.count(),
      limits.dedup_window.count(), limits.dedup_keys));
}

void Snapshot::write_state(Output& out, Transferred& totals) const {
  out.line(
      fmt::format(R"({{"counters":{{"top_id":"{}","entries_added":{},"max_deleted_id":"{}"}}}})",
                  info_.top_id.str(), info_.entries_added, info_.max_deleted_id.str()));
  for (const SavedGroup& group : groups_) {
    write_group(out, group);
    totals.pending += group.rows.size();
  }
  totals.groups += groups_.size();
  out.line(fmt::format(R"({{"end":{{"entries":{},"groups":{},"pending":{}}}}})", totals.entries,
                       totals.groups, totals.pending));
}

void Snapshot::write_group(Output& out, const SavedGroup& group) {
  const shmstream::GroupInfo& info = group.info;
  const std::string name = json_of(info.name);
  out.line(fmt::format(R"({{"group":{{"name":{},"last_delivered_id":"{}",)"
                       R"("redeliver_after_ms":{},"max_deliveries":{}}}}})",
                       name, info.last_delivered_id.str(), info.settings.redeliver_after.count(),
                       info.settings.max_deliveries));
  for (const std::string& consumer : group.consumers) {
    out.line(fmt::format(R"({{"consumer":{{"group":{},"name":{}}}}})", name, json_of(consumer)));
  }
  for (const Row& row : group.rows) {
    const std::string owner =
        row.owner == no_owner ? "" : R"("consumer":)" + json_of(group.consumers[row.owner]) + ',';
    out.line(fmt::format(
        R"({{"pending":{{"group":{},"id":"{}",{}"delivered_ms":{},"deliveries":{}}}}})", name,
        row.id.str(), owner, row.delivered.time_since_epoch().count(), row.deliveries));
  }
}

}  // namespace shmctl
