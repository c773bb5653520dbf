#include "tools/transfer/backup.h"

#include <shmstream/error.h>

#include <unordered_map>

#include "tools/text/settings_json.h"

namespace shmctl {
namespace {

constexpr std::size_t rows_per_look = 4096;

void write_section(Output& out, std::string_view name, const Json& values) {
  out.write(Json().set(name, values).line());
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
  write_section(out, backup_header,
                Json()
                    .set("format", backup_format)
                    .set("stream", info_.name)
                    .set("storage", to_string(info_.storage))
                    .set("retain", to_string(info_.retain))
                    .set("memory", info_.memory)
                    .set("state_memory", info_.state_memory)
                    .merge(limits_json(info_.limits)));
}

void Snapshot::write_state(Output& out, Transferred& totals) const {
  write_section(out, "counters",
                Json()
                    .set("top_id", info_.top_id)
                    .set("entries_added", info_.entries_added)
                    .set("max_deleted_id", info_.max_deleted_id));
  for (const SavedGroup& group : groups_) {
    write_group(out, group);
    totals.pending += group.rows.size();
  }
  totals.groups += groups_.size();
  write_section(out, "end",
                Json()
                    .set("entries", totals.entries)
                    .set("groups", totals.groups)
                    .set("pending", totals.pending));
}

void Snapshot::write_group(Output& out, const SavedGroup& group) {
  const shmstream::GroupInfo& info = group.info;
  write_section(out, "group",
                Json()
                    .set("name", info.name)
                    .set("last_delivered_id", info.last_delivered_id)
                    .merge(group_settings_json(info.settings)));
  const Json in_group = Json().set("group", info.name);
  for (const std::string& consumer : group.consumers) {
    write_section(out, "consumer", Json(in_group).set("name", consumer));
  }
  for (const Row& row : group.rows) {
    Json values = Json(in_group).set("id", row.id);
    if (row.owner != no_owner) values.set("consumer", group.consumers[row.owner]);
    write_section(out, "pending",
                  values.set("delivered_ms", row.delivered).set("deliveries", row.deliveries));
  }
}

}  // namespace shmctl
