#include "tools/shmctl/stream_options.h"

#include <fmt/core.h>
#include <shmstream/limits.h>

#include <algorithm>

#include "tools/text/digits.h"
#include "tools/text/units.h"
#include "tools/text/usage_error.h"

namespace shmctl {
namespace {

using shmstream::Id;

std::uint32_t parse_file_mode(std::string_view text) {
  const auto mode = try_number<std::uint32_t>(text, 8);
  if (!mode || *mode > 0777) {
    throw UsageError(fmt::format("'{}' is not an octal mode, such as 0660", text));
  }
  return *mode;
}

std::chrono::seconds parse_whole_seconds(std::string_view text) {
  const shmstream::Millis duration = parse_duration(text);
  const auto seconds = std::chrono::floor<std::chrono::seconds>(duration);
  if (seconds != duration) throw UsageError(fmt::format("'{}' is not whole seconds", text));
  return seconds;
}

/// The engine checks this too, but `serve` would hear of it only at a client's first XADD.
std::uint64_t parse_memory(std::string_view text) {
  using namespace shmstream::limits;
  const std::uint64_t size = parse_size(text);
  if (size >= min_memory && size <= max_memory) return size;
  throw UsageError(fmt::format("'{}' is not from {} to {}", text, format_size(min_memory),
                               format_size(max_memory)));
}

/// For a limit that zero lifts, which `config` shows as one of these words.
template <class Parse>
auto or_none(Parse parse) {
  return [parse](std::string_view text) {
    return parse(text == "none" || text == "never" ? "0" : text);
  };
}

Id parse_point(std::string_view text, std::uint64_t missing_seq) {
  if (text == "-") return Id::min();
  if (text == "+") return Id::max();
  if (const auto id = Id::try_parse(text, missing_seq)) return *id;
  try {
    const bool dated = text.find('-') != std::string_view::npos;
    return {Id::at(dated ? parse_time(text) : now() - parse_duration(text)).ms, missing_seq};
  } catch (const UsageError&) {
    throw UsageError(fmt::format(
        "'{}' is not an ID (1767225600000-0), a time (2026-01-01T09:30) or a time ago (5m)", text));
  }
}

}  // namespace

void declare_stream_settings(Syntax& syntax, shmstream::Options& options) {
  using shmstream::Retain;
  using shmstream::Storage;
  syntax.section("Settings of a new stream, which one that exists must match");
  syntax.choice<Storage>("--storage", "A durable stream (the default) is written to disk.",
                         options.storage,
                         {{"durable", Storage::durable}, {"memory", Storage::memory}});
  syntax.choice<Retain>(
      "--retain",
      "Keep all entries until trimmed (the default), those that some group still needs, or the "
      "latest that fit.",
      options.retain,
      {{"all", Retain::all}, {"consumed", Retain::consumed}, {"latest", Retain::latest}});
  syntax.option("--memory", "SIZE", "The region's ceiling. Default: 32M.", options.memory,
                parse_memory);
  syntax.option("--state-memory", "SIZE",
                "The part of that for pending entries, names and the index. Default: a quarter.",
                options.state_memory, parse_size);
  declare_limits(syntax, options.limits);
  syntax.option("--mode", "OCTAL", "Permissions of new files. Default: 0600.", options.mode,
                parse_file_mode);
  syntax.option("--owner-group", "UNIX-GROUP", "The Unix group that owns new files.",
                options.owner_group);
}

void declare_limits(Syntax& syntax, shmstream::LimitsChange& limits) {
  syntax.option("--max-len", "N", "Keep at most this many entries. 0 (the default): no limit.",
                limits.max_len, or_none(parse_count));
  syntax.option("--max-age", "DURATION", "Drop older entries. 0 (the default): no limit.",
                limits.max_age, or_none(parse_duration));
  syntax.option("--max-bytes", "SIZE", "Keep about this much. 0 (the default): no limit.",
                limits.max_bytes, or_none(parse_size));
  syntax.option("--flush-interval", "DURATION",
                "How soon an entry is written to disk. Default: 10ms.", limits.flush_interval,
                parse_duration);
  syntax.option("--dedup-window", "DURATION",
                "How long idempotent appends are remembered. Default: 100s.", limits.dedup_window,
                parse_whole_seconds);
  syntax.option("--dedup-keys", "N", "How many are, for each producer. Default: 100.",
                limits.dedup_keys,
                count_within<std::uint32_t>(1, shmstream::limits::max_dedup_keys));
}

void declare_group_settings(Syntax& syntax, shmstream::GroupChange& change) {
  syntax.option("--redeliver-after", "DURATION",
                "An entry that stays pending this long goes to another member. 0 (the default): "
                "only when its member dies.",
                change.redeliver_after, or_none(parse_duration));
  syntax.option("--max-deliveries", "N",
                "After this many failed deliveries an entry moves to the stream NAME:dead. "
                "Default: 10. 0: never.",
                change.max_deliveries,
                or_none(count_within<std::uint32_t>(0, shmstream::fatal_deliveries)));
}

void declare_append_timeout(Syntax& syntax, shmstream::Options& options) {
  syntax.option("--timeout", "DURATION",
                "How long to wait for room in a full stream, or `forever`. Default: 5s.",
                options.append_timeout, [](std::string_view text) -> shmstream::Timeout {
                  return text == "forever" ? shmstream::forever : parse_duration(text);
                });
}

void declare_process_options(Syntax& syntax, shmstream::Options& options) {
  syntax.section("Tuning of this process");
  syntax.flag("--no-checkpoint", "Leave writing to disk to another process.", options.checkpoint,
              false);
  declare_io(syntax, options.io);
  syntax.flag("--prefault", "Take and map all of the region's memory at the start.",
              options.prefault);
}

void declare_io(Syntax& syntax, shmstream::IoMethod& io) {
  using shmstream::IoMethod;
  syntax.choice<IoMethod>("--io", "How to write to disk. Default: io_uring, where it is allowed.",
                          io, {{"io_uring", IoMethod::io_uring}, {"pwrite", IoMethod::pwrite}});
}

void declare_waiting(Syntax& syntax, shmstream::Wait& wait, bool& durable_only) {
  using shmstream::Wait;
  syntax.choice<Wait>("--wait", "How to wait for entries. Default: adaptive.", wait,
                      {{"adaptive", Wait::adaptive}, {"spin", Wait::spin}, {"sleep", Wait::sleep}});
  syntax.flag("--durable-only", "Take an entry only once it is safe on disk.", durable_only);
}

Id parse_first_id(std::string_view text) { return parse_point(text, 0); }

Id parse_last_id(std::string_view text) { return parse_point(text, Id::max_part); }

shmstream::From parse_from(std::string_view text) {
  if (text == "end" || text == "$") return shmstream::From::end();
  return shmstream::From::id(parse_first_id(text));
}

}  // namespace shmctl
