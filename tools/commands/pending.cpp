// The commands that list, settle and claim a group's pending rows.

#include <fmt/core.h>

#include <limits>

#include "tools/commands/entries.h"
#include "tools/commands/handlers.h"
#include "tools/text/units.h"

namespace shmctl::commands {
namespace {

using shmstream::Group;
using shmstream::NackMode;

/// The group that the first two arguments name.
std::optional<Group> find_pending_group(const Call& call, bool changing) {
  Key* key = call.find(call.args[1]);
  if (key == nullptr) return std::nullopt;
  return (changing ? key->change() : key->stream()).find_group(call.args[2]);
}

Group pending_group(const Call& call, bool changing) {
  auto group = find_pending_group(call, changing);
  if (!group) {
    fail(
        fmt::format("NOGROUP No such key '{}' or consumer group '{}'", call.args[1], call.args[2]));
  }
  return std::move(*group);
}

Millis parse_min_idle(std::string_view word, std::string_view command) {
  const auto value = try_integer(word);
  if (!value) fail(fmt::format("ERR Invalid min-idle-time argument for {}", command));
  return std::max(Millis{*value}, Millis{0});
}

NackMode parse_nack_mode(std::string_view word) {
  if (is(word, "silent")) return NackMode::silent;
  if (is(word, "fail")) return NackMode::fail;
  if (!is(word, "fatal")) fail("ERR mode must be SILENT, FAIL, or FATAL");
  return NackMode::fatal;
}

shmstream::PendingQuery parse_pending_query(Args words) {
  if (words.size() < 3 || words.size() > 6) fail_syntax();
  shmstream::PendingQuery query;
  if (is(words[0], "idle")) {
    query.min_idle = std::max(Millis{parse_integer(words[1])}, Millis{0});
    if (words.size() < 5) fail_syntax();
    words = words.subspan(2);
  }
  query.count = std::max<std::int64_t>(parse_integer(words[2]), 0);
  query.first = parse_range_start(words[0]);
  query.last = parse_range_end(words[1]);
  if (words.size() > 3) query.consumer = words[3];
  return query;
}

void write_pending_summary(Reply& reply, const Group& group) {
  const shmstream::PendingSummary summary = group.pending_summary();
  reply.array(4);
  reply.integer(summary.count);
  if (summary.count == 0) {
    reply.nil();
    reply.nil();
    return reply.nil_array();
  }
  reply.id(summary.first);
  reply.id(summary.last);
  auto owners = group.consumers();
  std::erase_if(owners, [](const auto& consumer) { return consumer.pending == 0; });
  reply.array(owners.size());
  for (const shmstream::ConsumerInfo& owner : owners) {
    reply.array(2);
    reply.string(owner.name);
    reply.string(std::to_string(owner.pending));
  }
}

/// The time that IDLE or TIME gives. As in Redis, one outside the past means now.
std::optional<shmstream::Time> parse_delivery_time(Args words) {
  const std::int64_t value = parse_integer(
      words[1], fmt::format("ERR Invalid {} option argument for XCLAIM", to_upper(words[0])));
  const std::int64_t current = now().time_since_epoch().count();
  if (value < 0 || value > current) return std::nullopt;
  return shmstream::Time{Millis{is(words[0], "idle") ? current - value : value}};
}

/// Returns how many of the first words are one option of XCLAIM.
std::size_t take_claim_option(Args words, shmstream::ClaimOptions& options) {
  if (is(words[0], "force") || is(words[0], "justid")) {
    (is(words[0], "force") ? options.force : options.just_id) = true;
    return 1;
  }
  if (words.size() > 1 && (is(words[0], "idle") || is(words[0], "time"))) {
    options.delivered = parse_delivery_time(words);
  } else if (words.size() > 1 && is(words[0], "retrycount")) {
    const auto count = parse_integer(words[1], "ERR Invalid RETRYCOUNT option argument for XCLAIM");
    options.deliveries = count < 0 ? std::nullopt : std::optional{saturated_deliveries(count)};
  } else if (words.size() > 1 && is(words[0], "lastid")) {
    options.last_id = parse_id(words[1]);
  } else {
    fail(fmt::format("ERR Unrecognized XCLAIM option '{}'", words[0]));
  }
  return 2;
}

void write_claimed(Call& call, const shmstream::Batch& entries, bool just_id) {
  call.reply.array(entries.size());
  for (const shmstream::Entry& entry : entries) {
    just_id ? call.reply.id(entry.id()) : write_entry(call.reply, entry);
    call.check_reply_size();
  }
}

}  // namespace

void xack(Call& call) {
  const auto group = find_pending_group(call, true);
  call.reply.integer(group ? group->ack(parse_ids(call.args.subspan(3))) : 0);
}

void xackdel(Call& call) {
  const auto [policy, ids] = parse_delete_options(call.args.subspan(3));
  const auto group = find_pending_group(call, true);
  write_deletions(call.reply, group ? group->ack_and_erase(parse_ids(ids), policy)
                                    : std::vector(ids.size(), shmstream::Deletion::absent));
}

void xnack(Call& call) {
  const Group group = pending_group(call, true);
  shmstream::NackOptions options{.mode = parse_nack_mode(call.args[3])};
  Args ids;
  for (Args words = call.args.subspan(4); !words.empty();) {
    std::size_t taken = 2;
    if (words.size() > 1 && is(words[0], "ids")) {
      const std::size_t count = parse_count_up_to(words[1], std::numeric_limits<int>::max(),
                                                  "ERR numids must be a positive integer");
      if (count > words.size() - 2) fail("ERR number of IDs doesn't match numids");
      ids = words.subspan(2, count);
      taken += count;
    } else if (words.size() > 1 && is(words[0], "retrycount")) {
      const std::int64_t count = parse_integer(words[1]);
      if (count < 0) fail("ERR Invalid RETRYCOUNT value, must be >= 0");
      options.deliveries = saturated_deliveries(count);
    } else if (is(words[0], "force")) {
      options.force = true;
      taken = 1;
    } else {
      fail(fmt::format("ERR Unrecognized XNACK option '{}'", words[0]));
    }
    words = words.subspan(taken);
  }
  if (ids.empty()) fail("ERR syntax error, expected IDS keyword");
  call.reply.integer(group.nack(parse_ids(ids), options));
  call.instance.wake(call.args[1]);
}

void xpending(Call& call) {
  Reply& reply = call.reply;
  if (call.args.size() == 3) return write_pending_summary(reply, pending_group(call, false));
  const shmstream::PendingQuery query = parse_pending_query(call.args.subspan(3));
  const auto rows = pending_group(call, false).pending(query);
  const shmstream::Time time = now();
  reply.array(rows.size());
  for (const shmstream::PendingRow& row : rows) {
    reply.array(4);
    reply.id(row.id);
    reply.string(row.consumer.value_or(""));
    reply.integer(row.consumer ? idle_since(row.delivered, time) : -1);
    reply.integer(shown_deliveries(row.deliveries));
    call.check_reply_size();
  }
}

void xclaim(Call& call) {
  const Group group = pending_group(call, true);
  shmstream::ClaimOptions options{.min_idle = parse_min_idle(call.args[4], "XCLAIM")};
  std::vector<Id> ids;
  Args words = call.args.subspan(5);
  for (; !words.empty(); words = words.subspan(1)) {
    const auto id = try_id(words[0]);
    if (!id) break;
    ids.push_back(*id);
  }
  while (!words.empty()) words = words.subspan(take_claim_option(words, options));
  write_claimed(call, group.claim(call.args[3], ids, options), options.just_id);
}

void xautoclaim(Call& call) {
  constexpr std::size_t highest_count = std::numeric_limits<std::int64_t>::max() / sizeof(Id);
  const Millis min_idle = parse_min_idle(call.args[4], "XAUTOCLAIM");
  const Id start = parse_range_start(call.args[5]);
  std::size_t count = 100;
  bool just_id = false;
  for (std::size_t i = 6; i < call.args.size(); ++i) {
    if (is(call.args[i], "count") && i + 1 < call.args.size()) {
      count = parse_count_up_to(call.args[++i], highest_count, "ERR COUNT must be > 0");
    } else if (is(call.args[i], "justid")) {
      just_id = true;
    } else {
      fail_syntax();
    }
  }
  const auto claimed =
      pending_group(call, true).auto_claim(call.args[3], min_idle, start, count, just_id);
  call.reply.array(3);
  call.reply.id(claimed.next);
  write_claimed(call, claimed.entries, just_id);
  call.reply.array(claimed.purged.size());
  for (const Id id : claimed.purged) call.reply.id(id);
}

}  // namespace shmctl::commands
