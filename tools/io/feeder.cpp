#include "tools/io/feeder.h"

#include <algorithm>
#include <utility>

namespace shmctl {
namespace {

shmstream::Options with_short_waits(shmstream::Options options) {
  options.append_timeout = std::min<shmstream::Timeout>(options.append_timeout, stop_poll_interval);
  return options;
}

}  // namespace

Feeder::Feeder(std::string_view name, shmstream::Options options)
    : timeout_(options.append_timeout),
      stream_(shmstream::Stream::open(name, with_short_waits(std::move(options)))),
      producer_(stream_.producer()) {}

std::size_t Feeder::append_some(std::span<const shmstream::Payload> payloads,
                                std::span<shmstream::Id> ids) {
  if (const std::size_t count = producer_.try_append_batch(payloads, ids)) return count;
  const shmstream::Id id = append(payloads.front());
  if (!ids.empty()) ids.front() = id;
  return 1;
}

}  // namespace shmctl
