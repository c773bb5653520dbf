#include "engine/api/settings.h"

#include <grp.h>
#include <shmstream/limits.h>

#include <charconv>

#include "engine/region/paths.h"

namespace shmstream {

std::string_view to_string(Storage storage) {
  return storage == Storage::durable ? "durable" : "memory";
}

std::string_view to_string(Retain retain) {
  if (retain == Retain::all) return "all";
  return retain == Retain::consumed ? "consumed" : "latest";
}

std::string_view to_string(IoMethod method) {
  return method == IoMethod::io_uring ? "io_uring" : "pwrite";
}

namespace engine {
namespace {

std::uint32_t group_number(std::string_view name, const std::string& group) {
  if (group.empty()) return Settings::any_group;
  std::uint32_t number = 0;
  const char* end = group.data() + group.size();
  if (const auto parsed = std::from_chars(group.data(), end, number);
      parsed.ptr == end && parsed.ec == std::errc{}) {
    return number;
  }
  std::vector<char> buffer(1U << 20U);
  struct group entry {};
  struct group* found = nullptr;
  getgrnam_r(group.c_str(), &entry, buffer.data(), buffer.size(), &found);
  if (found == nullptr)
    fail(name, Errc::invalid_argument, fmt::format("there is no Unix group {}", quote(group)));
  return entry.gr_gid;
}

template <class Number>
Number in_range(std::string_view name, std::string_view setting, Number value, Number least,
                Number most) {
  if (value < least || value > most) {
    fail(name, Errc::invalid_argument,
         fmt::format("{} is {}, and must be from {} to {}", setting, value, least, most));
  }
  return value;
}

std::string show(Storage storage) { return std::string{to_string(storage)}; }
std::string show(Retain retain) { return std::string{to_string(retain)}; }
std::string show(std::uint64_t number) { return std::to_string(number); }
std::string show(Millis time) { return fmt::format("{} ms", time.count()); }

}  // namespace

StoredLimits apply(std::string_view name, StoredLimits limits, const LimitsChange& change) {
  constexpr std::int64_t longest_age_ms = std::int64_t{1} << 43U;
  constexpr std::int64_t longest_interval_ms = 60'000;
  limits.max_len = change.max_len.value_or(limits.max_len);
  limits.max_bytes = change.max_bytes.value_or(limits.max_bytes);
  if (change.max_age) {
    limits.max_age_ms = in_range<std::int64_t>(name, "max_age, in milliseconds,",
                                               change.max_age->count(), 0, longest_age_ms);
  }
  if (change.flush_interval) {
    limits.flush_interval_ms =
        in_range<std::int64_t>(name, "flush_interval, in milliseconds,",
                               change.flush_interval->count(), 1, longest_interval_ms);
  }
  if (change.dedup_window) {
    limits.dedup_seconds = static_cast<std::uint32_t>(
        in_range<std::int64_t>(name, "dedup_window, in seconds,", change.dedup_window->count(), 1,
                               limits::max_dedup_seconds));
  }
  if (change.dedup_keys)
    limits.dedup_keys =
        in_range(name, "dedup_keys", *change.dedup_keys, 1U, limits::max_dedup_keys);
  return limits;
}

Limits to_limits(const StoredLimits& limits) {
  return {limits.max_len,
          Millis{limits.max_age_ms},
          limits.max_bytes,
          Millis{limits.flush_interval_ms},
          std::chrono::seconds{limits.dedup_seconds},
          limits.dedup_keys};
}

Snapshot::Facts facts_for(std::string_view name, const Options& options) {
  constexpr std::uint64_t default_memory = 32 << 20;
  constexpr std::uint32_t owner_access = 0600;
  constexpr std::uint32_t all_access = 0777;
  constexpr std::uint32_t no_execution = 0666;
  if (options.mode > all_access || (options.mode & owner_access) != owner_access) {
    fail(name, Errc::invalid_argument,
         fmt::format(
             "the mode {:#o} must be a permission such as 0660, that lets the owner read and write",
             options.mode));
  }
  Snapshot::Facts facts{};
  Settings& settings = facts.settings;
  settings.memory = options.memory.value_or(default_memory);
  settings.state_memory = options.state_memory.value_or(settings.memory / 4);
  settings.mode = options.mode & no_execution;
  settings.owner_group = group_number(name, options.owner_group);
  settings.storage = options.storage.value_or(Storage::durable);
  settings.retain = options.retain.value_or(Retain::all);
  if (settings.storage > Storage::memory || settings.retain > Retain::latest) {
    fail(name, Errc::invalid_argument, "its storage or retention mode is not one that exists");
  }
  const Limits usual;
  facts.limits =
      apply(name, {}, {{}, {}, {}, usual.flush_interval, usual.dedup_window, usual.dedup_keys});
  facts.limits = apply(name, facts.limits, options.limits);
  facts.identity = random_number();
  facts.dedup.scanned_to = Position::end_of_time;
  return facts;
}

void check_agreement(std::string_view name, const Options& options, const Settings& settings,
                     const StoredLimits& stored) {
  const auto compare = [&](std::string_view setting, const auto& named, auto actual,
                           std::string_view remedy) {
    if (!named || *named == actual) return;
    fail(name, Errc::mismatch,
         fmt::format("its {} is {}, but {} was asked for; leave that setting out, or {}", setting,
                     show(actual), show(*named), remedy));
  };
  constexpr std::string_view recreate = "remove the stream and create it again";
  compare("storage", options.storage, settings.storage, recreate);
  compare("retain", options.retain, settings.retain, recreate);
  compare("memory", options.memory, settings.memory, recreate);
  compare("state_memory", options.state_memory, settings.state_memory, recreate);

  constexpr std::string_view configure = "change it with `shmctl config`";
  const Limits limits = to_limits(stored);
  compare("max_len", options.limits.max_len, limits.max_len, configure);
  compare("max_age", options.limits.max_age, limits.max_age, configure);
  compare("max_bytes", options.limits.max_bytes, limits.max_bytes, configure);
  compare("flush_interval", options.limits.flush_interval, limits.flush_interval, configure);
  compare("dedup_window", options.limits.dedup_window, limits.dedup_window, configure);
  compare("dedup_keys", options.limits.dedup_keys, limits.dedup_keys, configure);
}

}  // namespace engine
}  // namespace shmstream
