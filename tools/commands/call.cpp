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
