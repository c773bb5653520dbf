#include "tools/shmctl/status/status_json.h"

#include "tools/text/settings_json.h"

namespace shmctl {
namespace {

Json durability_json(const shmstream::DurabilityInfo& durability) {
  return Json()
      .set("mark", durability.mark)
      .set("behind", durability.behind)
      .set("disk_bytes", durability.disk_bytes)
      .set("files", durability.files)
      .set("path", durability.path)
      .set("reachable", durability.reachable)
      .set("checkpointer", durability.checkpointer)
      .set("last_round_ms", durability.last_round)
      .set("io", durability.io ? Json(to_string(*durability.io)) : Json(std::nullopt))
      .set("error", Json::unless_empty(durability.error));
}

Json group_json(const StreamStatus& status, const GroupStatus& group) {
  const auto consumer_json = [&status](const shmstream::ConsumerInfo& consumer) {
    return Json()
        .set("name", consumer.name)
        .set("state", status.state_of(consumer))
        .set("pid", consumer.pid == 0 ? Json(std::nullopt) : Json(consumer.pid))
        .set("pending", consumer.pending)
        .set("seen_ms", consumer.seen)
        .set("active_ms", consumer.active);
  };
  const shmstream::GroupInfo& info = group.info;
  return Json()
      .set("name", info.name)
      .set("settings", group_settings_json(info.settings))
      .set("last_delivered_id", info.last_delivered_id)
      .set("entries_read", info.entries_read)
      .set("lag", info.lag)
      .set("pending", info.pending)
      .set("nacked", info.nacked)
      .set("first_pending_id", info.first_pending_id)
      .set("oldest_idle_ms", info.oldest_idle)
      .set("redelivered", info.redelivered)
      .set("missed", info.missed)
      .set("dead_lettered", info.dead_lettered)
      .set("consumers", Json::array(group.consumers, consumer_json));
}

Json process_json(const ProcessStatus& process) {
  return Json()
      .set("pid", process.info.pid)
      .set("command", Json::unless_empty(process.command))
      .set("stopped", process.stopped)
      .set("producers", process.info.producers)
      .set("readers", process.info.readers)
      .set("consumers", process.info.consumers)
      .set("pins", process.info.pins)
      .set("checkpointer", process.info.checkpointer);
}

}  // namespace

Json status_json(const StreamStatus& status) {
  const shmstream::StreamInfo& info = status.info;
  Json json = Json().set("name", info.name).set("state", status.state());
  if (status.failure) return json.set("error", status.failure->what());
  return json.set("time_ms", status.taken)
      .set("path", info.path)
      .set("storage", to_string(info.storage))
      .set("retain", to_string(info.retain))
      .set("limits", limits_json(info.limits))
      .set("length", info.length)
      .set("entries_added", info.entries_added)
      .set("first_id", info.first_id)
      .set("top_id", info.top_id)
      .set("max_deleted_id", info.max_deleted_id)
      .set("dead_letters", status.dead_letters)
      .set("full_because", Json::unless_empty(info.full_because))
      .set("memory", info.memory)
      .set("memory_reserved", info.memory_reserved)
      .set("log_memory", info.log_memory)
      .set("log_memory_used", info.log_memory_used)
      .set("state_memory", info.state_memory)
      .set("state_memory_used", info.state_memory_used)
      .set("segment_size", info.segment_size)
      .set("max_entry_size", info.max_entry_size)
      .set("dedup", Json()
                        .set("producers", info.dedup.producers)
                        .set("keys", info.dedup.keys)
                        .set("added", info.dedup.added)
                        .set("duplicates", info.dedup.duplicates))
      .set("durability", info.durability ? durability_json(*info.durability) : Json(std::nullopt))
      .set("groups",
           Json::array(status.groups,
                       [&](const GroupStatus& group) { return group_json(status, group); }))
      .set("processes", Json::array(status.processes, process_json));
}

}  // namespace shmctl
