#include "tools/commands/wait.h"

#include <shmstream/error.h>

#include <algorithm>

namespace shmctl::commands {

bool Wait::worth_retrying(Keyspace& keys) const {
  if (what != For::entries) return true;
  try {
    return std::ranges::any_of(streams, [&](const Awaited& awaited) {
      const auto& stream = awaited.stream;
      if (!stream) return keys.find(awaited.key) != nullptr;
      return stream->gone() || stream->top_id() != awaited.top ||
             (group && !stream->find_group(*group));
    });
  } catch (const shmstream::Error&) {
    return true;  // The command will meet the failure, and report it.
  }
}

std::optional<Clock::time_point> Wait::next_retry() const {
  using namespace std::chrono_literals;
  const bool missing = std::ranges::any_of(streams, [](const auto& it) { return !it.stream; });
  if (what == For::entries && !missing) return deadline;

  // Nothing signals free room, a stream's creation or a row's age. Polling at a tenth of the time
  // waited so far keeps short waits short and long ones cheap.
  const auto now = Clock::now();
  const Clock::duration shortest = what == For::room ? 100us : 5ms;
  const auto retry = now + std::clamp<Clock::duration>((now - since) / 10, shortest, 100ms);
  return deadline ? std::min(*deadline, retry) : retry;
}

}  // namespace shmctl::commands
