// Deleting entries, and changing what a stream knows about itself.

#include <fmt/core.h>

#include "tools/commands/entries.h"
#include "tools/commands/handlers.h"

namespace shmctl::commands {
namespace {

using shmstream::Deletion;
using shmstream::Errc;

shmstream::TopChange parse_top_change(Args args) {
  shmstream::TopChange change{.top_id = parse_id(args[2])};
  for (Args words = args.subspan(3); !words.empty(); words = words.subspan(2)) {
    if (words.size() > 1 && is(words[0], "entriesadded")) {
      const std::int64_t added = parse_integer(words[1]);
      if (added < 0) fail("ERR entries_added must be positive");
      change.entries_added = added;
    } else if (words.size() > 1 && is(words[0], "maxdeletedid")) {
      change.max_deleted_id = parse_id(words[1]);
      if (change.top_id < change.max_deleted_id) {
        fail("ERR The ID specified in XSETID is smaller than the provided max_deleted_entry_id");
      }
    } else {
      fail_syntax();
    }
  }
  if (change.max_deleted_id == Id::min()) change.max_deleted_id.reset();
  return change;
}

std::uint32_t parse_dedup_setting(Args words, bool repeated, std::uint32_t most,
                                  std::string_view unit) {
  const std::string name = to_upper(words[0]);
  if (repeated) fail(fmt::format("ERR {} specified multiple times", name));
  const std::int64_t value = parse_integer(words[1]);
  if (value < 1 || value > most) {
    fail(fmt::format("ERR {} must be between 1 and {} {}", name, most, unit));
  }
  return static_cast<std::uint32_t>(value);
}

}  // namespace

void xdel(Call& call) {
  Key* key = call.find(call.args[1]);
  if (key == nullptr) return call.reply.integer(0);
  const auto outcomes = key->change().erase(parse_ids(call.args.subspan(2)));
  call.reply.integer(std::ranges::count(outcomes, Deletion::deleted));
}

void xdelex(Call& call) {
  const auto [policy, ids] = parse_delete_options(call.args.subspan(2));
  Key* key = call.find(call.args[1]);
  write_deletions(call.reply, key == nullptr ? std::vector(ids.size(), Deletion::absent)
                                             : key->change().erase(parse_ids(ids), policy));
}

void xsetid(Call& call) {
  constexpr std::string_view too_small =
      "ERR The ID specified in XSETID is smaller than the target stream top item";
  const shmstream::TopChange change = parse_top_change(call.args);
  const shmstream::Stream& stream = call.require(call.args[1]).change();
  const shmstream::StreamInfo now = stream.info();
  if (change.top_id < now.max_deleted_id) {
    fail("ERR The ID specified in XSETID is smaller than current max_deleted_entry_id");
  }
  if (change.top_id < now.top_id) fail(too_small);
  if (change.entries_added && *change.entries_added < now.length) {
    fail("ERR The entries_added specified in XSETID is smaller than the target stream length");
  }
  try {
    stream.set_top(change);
  } catch (const shmstream::Error& error) {
    if (error.code() == Errc::id_too_small) fail(too_small);
    if (error.code() != Errc::full) throw;
    return call.wait_for_room(stream);
  }
  call.reply.ok();
}

void xcfgset(Call& call) {
  namespace limits = shmstream::limits;
  Key& key = call.require(call.args[1]);
  if (call.args.size() == 2) fail("ERR At least one parameter must be specified");
  shmstream::LimitsChange change;
  for (Args words = call.args.subspan(2); !words.empty(); words = words.subspan(2)) {
    if (words.size() > 1 && is(words[0], "idmp-duration")) {
      change.dedup_window = std::chrono::seconds{parse_dedup_setting(
          words, change.dedup_window.has_value(), limits::max_dedup_seconds, "seconds")};
    } else if (words.size() > 1 && is(words[0], "idmp-maxsize")) {
      change.dedup_keys = parse_dedup_setting(words, change.dedup_keys.has_value(),
                                              limits::max_dedup_keys, "entries");
    } else {
      fail_syntax();
    }
  }
  key.change().configure(change);
  call.reply.ok();
}

void xidmprecord(Call& call) {
  const Id id = parse_id(call.args[4]);
  if (call.args[2].empty()) fail("ERR producer ID must be non-empty");
  if (call.args[3].empty()) fail("ERR idempotent ID must be non-empty");
  const shmstream::Stream& stream = call.require(call.args[1]).change();
  try {
    stream.remember({call.args[2], call.args[3]}, id);
  } catch (const shmstream::Error& error) {
    if (error.code() == Errc::not_found) fail("ERR No such message in stream");
    if (error.code() != Errc::exists) throw;
    fail("ERR IID already exists for this producer with a different stream ID");
  }
  call.reply.ok();
}

}  // namespace shmctl::commands
