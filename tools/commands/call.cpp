#include "tools/commands/call.h"

#include <fmt/core.h>
#include <fnmatch.h>

namespace shmctl::commands {

Key& Call::require(std::string_view key) const {
  Key* found = find(key);
  if (found == nullptr) fail("ERR no such key");
  return *found;
}

void Call::check_reply_size() const {
  if (reply_is_full()) {
    fail(fmt::format("ERR the reply would pass the limit of {} bytes: ask for less with COUNT",
                     instance.max_reply));
  }
}

void Call::wait_for_room(const shmstream::Stream& stream) const {
  // The rest of a pipeline must not sit out the whole timeout again, command by command.
  constexpr std::chrono::seconds remembered{1};
  const auto now = Clock::now();
  auto& refused = client.refused_room;
  if (timed_out) refused = now;
  if (refused && now - *refused < remembered) {
    fail(fmt::format("OOM stream '{}' is full: {}", stream.name(), stream.info().full_because));
  }
  wait = Wait{.what = Wait::For::room, .command = {args.begin(), args.end()}};
  const shmstream::Timeout timeout = instance.append_timeout;
  if (timeout < Clock::time_point::max() - now) wait->deadline = now + timeout;
}

shmstream::Group require_group(const shmstream::Stream& stream, std::string_view name) {
  auto group = stream.find_group(name);
  if (!group) {
    fail(fmt::format("NOGROUP No such consumer group '{}' for key name '{}'", name, stream.name()));
  }
  return std::move(*group);
}

bool matches(std::string_view pattern, std::string_view text) {
  return fnmatch(std::string{pattern}.c_str(), std::string{text}.c_str(), 0) == 0;
}

}  // namespace shmctl::commands
