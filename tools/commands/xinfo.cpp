// XINFO's subcommands.

#include "tools/commands/entries.h"
#include "tools/commands/handlers.h"
#include "tools/text/units.h"

namespace shmctl::commands {
namespace {

constexpr std::size_t common_stream_fields = 13;

void write_common_stream_fields(Reply& reply, const shmstream::StreamInfo& info) {
  reply.key("length").integer(info.length);
  reply.key("radix-tree-keys").integer(info.index_keys);
  reply.key("radix-tree-nodes").integer(info.index_nodes);
  reply.key("last-generated-id").id(info.top_id);
  reply.key("max-deleted-entry-id").id(info.max_deleted_id);
  reply.key("entries-added").integer(info.entries_added);
  reply.key("recorded-first-entry-id").id(info.first_id);
  reply.key("idmp-duration").integer(info.limits.dedup_window.count());
  reply.key("idmp-maxsize").integer(info.limits.dedup_keys);
  reply.key("pids-tracked").integer(info.dedup.producers);
  reply.key("iids-tracked").integer(info.dedup.keys);
  reply.key("iids-added").integer(info.dedup.added);
  reply.key("iids-duplicates").integer(info.dedup.duplicates);
}

void write_only_entry(Reply& reply, const shmstream::Batch& batch) {
  batch.empty() ? reply.nil() : write_entry(reply, batch.front());
}

void write_cursor_fields(Reply& reply, const shmstream::GroupInfo& info) {
  reply.key("last-delivered-id").id(info.last_delivered_id);
  reply.key("entries-read").integer(info.entries_read);
  reply.key("lag").integer(info.lag);
}

void write_full_rows(Call& call, const shmstream::Group& group,
                     const shmstream::PendingQuery& query) {
  Reply& reply = call.reply;
  const auto rows = group.pending(query);
  reply.key("pending").array(rows.size());
  for (const shmstream::PendingRow& row : rows) {
    reply.array(query.consumer ? 3 : 4);
    reply.id(row.id);
    if (!query.consumer) reply.string(row.consumer.value_or(""));
    reply.integer(row.delivered.time_since_epoch().count());
    reply.integer(shown_deliveries(row.deliveries));
    call.check_reply_size();
  }
}

void write_full_group(Call& call, const shmstream::Group& group, std::size_t count) {
  Reply& reply = call.reply;
  const shmstream::GroupInfo info = group.info();
  reply.map(8);
  reply.key("name").string(info.name);
  write_cursor_fields(reply, info);
  reply.key("pel-count").integer(info.pending);
  reply.key("nacked-count").integer(info.nacked);
  write_full_rows(call, group, {.count = count});
  const auto consumers = group.consumers();
  reply.key("consumers").array(consumers.size());
  for (const shmstream::ConsumerInfo& consumer : consumers) {
    reply.map(5);
    reply.key("name").string(consumer.name);
    reply.key("seen-time").integer(consumer.seen.time_since_epoch().count());
    reply.key("active-time")
        .integer(consumer.active ? consumer.active->time_since_epoch().count() : -1);
    reply.key("pel-count").integer(consumer.pending);
    write_full_rows(call, group, {.count = count, .consumer = consumer.name});
  }
}

/// The length of each list in XINFO STREAM FULL.
std::size_t parse_full_count(Args args) {
  constexpr std::size_t usual = 10;
  if (!is(args[3], "full")) fail_subcommand(args);
  if (args.size() == 4) return usual;
  if (args.size() != 6 || !is(args[4], "count")) fail_subcommand(args);
  const std::int64_t count = parse_integer(args[5]);
  if (count == 0) return shmstream::unlimited;
  return count < 0 ? usual : static_cast<std::size_t>(count);
}

}  // namespace

void xinfo_stream(Call& call) {
  Reply& reply = call.reply;
  const shmstream::Stream& stream = call.require(call.args[2]).stream();
  const shmstream::StreamInfo info = stream.info();
  if (call.args.size() == 3) {
    reply.map(common_stream_fields + 3);
    write_common_stream_fields(reply, info);
    reply.key("groups").integer(info.groups);
    write_only_entry(reply.key("first-entry"), stream.range(Id::min(), Id::max(), 1));
    write_only_entry(reply.key("last-entry"), stream.reverse_range(Id::max(), Id::min(), 1));
    return;
  }
  const std::size_t count = parse_full_count(call.args);
  reply.map(common_stream_fields + 2);
  write_common_stream_fields(reply, info);
  reply.key("entries");
  write_range(call, stream, Id::min(), Id::max(), count);
  const auto groups = stream.groups();
  reply.key("groups").array(groups.size());
  for (const shmstream::Group& group : groups) write_full_group(call, group, count);
}

void xinfo_groups(Call& call) {
  Reply& reply = call.reply;
  const auto groups = call.require(call.args[2]).stream().groups();
  reply.array(groups.size());
  for (const shmstream::Group& group : groups) {
    const shmstream::GroupInfo info = group.info();
    reply.map(6);
    reply.key("name").string(info.name);
    reply.key("consumers").integer(info.consumers);
    reply.key("pending").integer(info.pending);
    write_cursor_fields(reply, info);
  }
}

void xinfo_consumers(Call& call) {
  Reply& reply = call.reply;
  const auto consumers =
      require_group(call.require(call.args[2]).stream(), call.args[3]).consumers();
  const shmstream::Time time = now();
  reply.array(consumers.size());
  for (const shmstream::ConsumerInfo& consumer : consumers) {
    reply.map(4);
    reply.key("name").string(consumer.name);
    reply.key("pending").integer(consumer.pending);
    reply.key("idle").integer(idle_since(consumer.seen, time));
    reply.key("inactive").integer(consumer.active ? idle_since(*consumer.active, time) : -1);
  }
}

}  // namespace shmctl::commands
