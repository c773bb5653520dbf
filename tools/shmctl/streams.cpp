#include "tools/shmctl/streams.h"

#include <fmt/core.h>
#include <shmstream/error.h>

#include <algorithm>

#include "tools/io/output.h"
#include "tools/shmctl/cli/suggest.h"
#include "tools/text/escape.h"
#include "tools/text/units.h"

namespace shmctl {
namespace {

using shmstream::Errc;
using shmstream::Error;
using shmstream::Location;
using shmstream::Stream;

Stream open_existing(std::string_view name, const Location& location, bool checkpoint) {
  auto stream = Stream::find(name, {.location = location, .checkpoint = checkpoint});
  if (!stream) throw_no_stream(name, location);
  return *std::move(stream);
}

}  // namespace

void throw_no_stream(std::string_view name, const Location& location) {
  throw Error(Errc::not_found, fmt::format("no stream '{}' in {}{}", name, location.resolved().dir,
                                           did_you_mean(name, Stream::list(location))));
}

Stream open_to_look(std::string_view name, const Location& location) {
  return open_existing(name, location, false);
}

Stream open_to_change(std::string_view name, const Location& location) {
  return open_existing(name, location, true);
}

shmstream::Group existing_group(const Stream& stream, std::string_view name) {
  if (auto group = stream.find_group(name)) return *std::move(group);
  throw Error(Errc::no_group, fmt::format("stream '{}' has no group '{}'{}", stream.name(), name,
                                          did_you_mean(name, group_names(stream))));
}

std::vector<std::string> group_names(const Stream& stream) {
  std::vector<std::string> names;
  for (const shmstream::Group& group : stream.groups()) names.push_back(group.name());
  return names;
}

std::vector<std::string> named_or_all(const std::vector<std::string>& named,
                                      const Location& location) {
  std::vector<std::string> all = Stream::list(location);
  if (named.empty()) return all;
  std::vector<std::string> chosen;
  for (const std::string& name : named) {
    if (!std::ranges::binary_search(all, name)) throw_no_stream(name, location);
    if (std::ranges::find(chosen, name) == chosen.end()) chosen.push_back(name);
  }
  return chosen;
}

void require_durable(const Stream& stream, std::string_view option) {
  if (stream.info().storage == shmstream::Storage::durable) return;
  throw Error(
      Errc::invalid_argument,
      fmt::format("{} needs a durable stream, and '{}' has memory storage", option, stream.name()));
}

void flush_before_exit(const Stream& stream, const shmstream::Options& options) {
  const auto disk = options.checkpoint ? std::nullopt : stream.info().durability;
  if (!disk || disk->checkpointer) {
    stream.sync();
  } else if (disk->behind != 0) {
    note(fmt::format("shmctl: '{}' has {} not yet on disk, and no checkpointer; run `{}`",
                     stream.name(), format_entries(disk->behind),
                     command_for(options.location, "checkpoint", stream.name())));
  }
}

std::string command_for(const Location& location, std::string_view verb, std::string_view stream,
                        std::string_view options) {
  std::string command = "shmctl";
  if (!location.dir.empty()) command += " --dir " + shell_word(location.dir);
  if (!location.data_dir.empty()) command += " --data-dir " + shell_word(location.data_dir);
  const std::string spaced = options.empty() ? "" : fmt::format(" {}", options);
  // A Redis command takes any name as it is. For a verb, a leading dash would make it an option.
  if (stream.starts_with('-') && !verb.starts_with('X')) {
    return fmt::format("{} {}{} -- {}", command, verb, spaced, shell_word(stream));
  }
  return fmt::format("{} {} {}{}", command, verb, shell_word(stream), spaced);
}

}  // namespace shmctl
