// XREAD and XREADGROUP.

#include <fmt/core.h>

#include "tools/commands/entries.h"
#include "tools/commands/handlers.h"
#include "tools/commands/read_options.h"
#include "tools/text/units.h"

namespace shmctl::commands {
namespace {

/// One key of a read.
struct ReadTarget {
  enum class What : std::uint8_t { after_id, last_entry, new_entries, own_rows };

  std::string_view key;
  std::optional<shmstream::Stream> stream{};
  std::optional<shmstream::Group> group{};
  What what = What::after_id;
  Id after{};
  /// The stream's top ID before the read. Only a read that may block needs it.
  Id top{};
};

ReadTarget plain_target(const Call& call, std::string_view name, std::string_view id) {
  ReadTarget target{name};
  if (const Key* key = call.find(name)) {
    target.stream = key->stream();
    target.top = key->stream().top_id();
  }
  if (id == ">") {
    fail(
        "ERR The > ID can be specified only when calling XREADGROUP using the GROUP <group> "
        "<consumer> option.");
  }
  if (id == "+") {
    target.what = ReadTarget::What::last_entry;
  } else {
    target.after = id == "$" ? target.top : parse_id(id);
  }
  return target;
}

/// The new entries of one key. Only there does a group that is gone give the same reply whether it
/// is missed at the search or at the read.
bool is_usual(const ReadOptions& options) {
  return options.ids.size() == 1 && options.ids[0] == ">";
}

ReadTarget group_target(Key* key, const ReadOptions& options, std::size_t index) {
  const std::string_view name = options.keys[index];
  const std::string_view id = options.ids[index];
  const std::string_view group = options.group.value_or("");
  ReadTarget target{name};
  if (key != nullptr) {
    target.stream = key->change();
    target.group = is_usual(options) ? key->take_group(group) : key->stream().find_group(group);
  }
  if (!target.group) {
    fail(fmt::format(
        "NOGROUP No such key '{}' or consumer group '{}' in XREADGROUP with GROUP option", name,
        group));
  }
  if (id == "$" || id == "+") {
    fail(fmt::format(
        "ERR The {0} ID is meaningless in the context of XREADGROUP: you want to read the history "
        "of this consumer by specifying a proper ID, or use the > ID to get new messages. The {0} "
        "ID would just return an empty result set.",
        id));
  }
  // Redis takes the highest ID for `>` too.
  target.after = id == ">" ? Id::max() : parse_id(id);
  target.what =
      target.after == Id::max() ? ReadTarget::What::new_entries : ReadTarget::What::own_rows;
  if (options.block) target.top = key->stream().top_id();
  return target;
}

/// Writes the reply of one read, key by key.
class ReadWriter {
 public:
  ReadWriter(Call& call, const ReadOptions& options) : call_(call), options_(options) {}

  /// False, with nothing written, if no key has anything.
  bool write(std::span<const ReadTarget> targets) {
    Reply& reply = call_.reply;
    const bool as_map = reply.protocol() == Protocol::resp3;
    const std::size_t start = reply.size();
    std::size_t keys = 0;
    for (const ReadTarget& target : targets) {
      if (keys != 0 && call_.reply_is_full()) break;
      const std::size_t key_start = reply.size();
      if (!as_map) reply.array(2);
      reply.string(target.key);
      const std::size_t entries_start = reply.size();
      entries_ = 0;
      const bool failed = !write_entries(target, keys != 0);
      if (entries_ != 0 || (target.what == ReadTarget::What::own_rows && !failed)) {
        reply.enclose(entries_start, Reply::Aggregate::array, entries_);
        ++keys;
      } else {
        reply.buffer().truncate(key_start);
      }
    }
    if (keys == 0) return false;
    reply.enclose(start, as_map ? Reply::Aggregate::map : Reply::Aggregate::array, keys);
    return true;
  }

 private:
  /// Entries that a group has handed over must reach the client. So once there are some, a failure
  /// only ends the reply early, and is left for the next read to meet.
  bool write_entries(const ReadTarget& target, bool other_keys_answered) {
    if (!target.stream) return true;
    if (!target.group) {
      write_plain(*target.stream, target);
      return true;
    }
    try {
      if (target.what == ReadTarget::What::own_rows) {
        write_own_rows(*target.group, target.after);
      } else {
        if (options_.claim) write_idle_rows(*target.group, *options_.claim);
        write_new(*target.stream, *target.group);
      }
      return true;
    } catch (const shmstream::Error&) {
      if (entries_ == 0 && !other_keys_answered) throw;
      return false;
    }
  }

  void write_plain(const shmstream::Stream& stream, const ReadTarget& target) {
    if (target.what == ReadTarget::What::last_entry) {
      for (const auto& entry : stream.reverse_range(Id::max(), Id::min(), 1)) add(entry);
    } else if (target.after < target.top) {
      entries_ = write_range_pages(call_, stream, target.after.next(), target.top, options_.count);
    }
  }

  void write_own_rows(const shmstream::Group& group, Id after) {
    write_pages(
        call_, options_.count,
        [&](std::size_t page) { return group.read_pending(options_.consumer, after, page); },
        [&](Id reached) {
          after = reached;
          return true;
        },
        [&](const shmstream::Entry& entry) { add(entry); });
  }

  void write_idle_rows(const shmstream::Group& group, Millis min_idle) {
    const auto [entries, before] = group.claim_idle(options_.consumer, min_idle, options_.count);
    const shmstream::Time time = now();
    for (std::size_t i = 0; i < entries.size(); ++i) {
      add_claimed(entries[i], idle_since(before[i].delivered, time), before[i].deliveries);
    }
  }

  void write_new(const shmstream::Stream& stream, const shmstream::Group& group) {
    std::optional<Id> top;  // Without an end, a fast producer could keep this going.
    write_pages(
        call_, options_.count - entries_,
        [&](std::size_t page) { return group.read_new(options_.consumer, page, options_.no_ack); },
        [&](Id reached) {
          if (!top) top = stream.top_id();
          return reached < top;
        },
        [&](const shmstream::Entry& entry) {
          options_.claim ? add_claimed(entry, 0, 0) : add(entry);
        });
  }

  void add(const shmstream::Entry& entry) {
    write_entry(call_.reply, entry);
    ++entries_;
  }

  void add_claimed(const shmstream::Entry& entry, std::int64_t idle, std::uint32_t deliveries) {
    Reply& reply = call_.reply;
    reply.array(4);
    reply.id(entry.id());
    reply.fields(entry);
    reply.integer(idle);
    reply.integer(shown_deliveries(deliveries));
    ++entries_;
  }

  Call& call_;
  const ReadOptions& options_;
  /// Written for the current key.
  std::size_t entries_ = 0;
};

Wait wait_for_entries(Args args, const ReadOptions& options, std::span<const ReadTarget> targets) {
  Wait wait{.what = options.claim ? Wait::For::idle_rows : Wait::For::entries,
            .command = {args.begin(), args.end()}};
  auto id = wait.command.end() - std::ssize(targets);
  for (const ReadTarget& target : targets) {
    if (*id == "$") *id = target.after.str();
    ++id;
    wait.streams.push_back({std::string{target.key}, target.stream, target.top});
  }
  wait.group = options.group;
  if (options.block > Millis{0}) wait.deadline = wait.since + options.block.value_or(Millis{0});
  return wait;
}

void answer_read(Call& call, const ReadOptions& options, std::span<const ReadTarget> targets) {
  if (ReadWriter{call, options}.write(targets)) return;
  if (!options.block || call.client.transaction) return call.reply.nil_array();
  call.wait = wait_for_entries(call.args, options, targets);
}

}  // namespace

void xread(Call& call) {
  if (call.timed_out) return call.reply.nil_array();
  const ReadOptions options = parse_read_options(call.args);
  std::vector<ReadTarget> targets;
  for (std::size_t i = 0; i < options.keys.size(); ++i) {
    targets.push_back(plain_target(call, options.keys[i], options.ids[i]));
  }
  answer_read(call, options, targets);
}

void xreadgroup(Call& call) {
  if (call.timed_out) return call.reply.nil_array();
  const ReadOptions options = parse_read_options(call.args);
  if (is_usual(options)) {
    Key* key = call.find(options.keys[0]);
    ReadTarget target = group_target(key, options, 0);
    answer_read(call, options, {&target, 1});
    return key->keep_group(std::move(target.group));
  }
  std::vector<ReadTarget> targets;
  for (std::size_t i = 0; i < options.keys.size(); ++i) {
    targets.push_back(group_target(call.find(options.keys[i]), options, i));
  }
  answer_read(call, options, targets);
}

}  // namespace shmctl::commands
