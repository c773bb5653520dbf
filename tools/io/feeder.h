#pragma once

#include <shmstream/error.h>
#include <shmstream/stream.h>

#include <cstddef>
#include <span>
#include <stdexcept>
#include <string_view>

#include "tools/io/stop.h"

namespace shmctl {

/// Opens a stream and appends to it. A wait for room ends after Options::append_timeout with the
/// engine's own error, or as soon as a stop is requested.
class Feeder {
 public:
  Feeder(std::string_view name, shmstream::Options options);

  [[nodiscard]] const shmstream::Stream& stream() const { return stream_; }

  shmstream::Id append(shmstream::Payload payload, shmstream::NewId id = {}) {
    return patiently([&] { return producer_.append(payload, id); });
  }
  /// Appends the first entries, at least one, and returns their number. `ids` may be empty.
  std::size_t append_some(std::span<const shmstream::Payload> payloads,
                          std::span<shmstream::Id> ids);
  void set_top(const shmstream::TopChange& change) const {
    patiently([&] { stream_.set_top(change); });
  }

 private:
  /// Each call waits for stop_poll_interval at most.
  template <class Call>
  auto patiently(Call call) const -> decltype(call()) {
    for (shmstream::Timeout left = timeout_;; left -= stop_poll_interval) {
      try {
        return call();
      } catch (const shmstream::Error& error) {
        if (error.code() != shmstream::Errc::full || left <= stop_poll_interval) throw;
        if (stop_requested()) throw std::runtime_error("stopped while the stream was full");
      }
    }
  }

  shmstream::Timeout timeout_;
  shmstream::Stream stream_;
  shmstream::Producer producer_;
};

}  // namespace shmctl
