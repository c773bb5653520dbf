#pragma once

// What ls, info, top, doctor and metrics know of a stream. Taking it pins and changes nothing.

#include <shmstream/error.h>
#include <shmstream/info.h>
#include <shmstream/stream.h>

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace shmctl {

struct GroupStatus {
  shmstream::GroupInfo info;
  std::vector<shmstream::ConsumerInfo> consumers;
};

struct ProcessStatus {
  shmstream::ProcessInfo info;
  /// Empty unless that PID is known to be the same process here, which a container's need not be.
  std::string command;
  bool stopped = false;
};

struct StreamStatus {
  /// Only its name is set if there is a failure.
  shmstream::StreamInfo info;
  /// Why the stream could not be looked at.
  std::optional<shmstream::Error> failure;
  std::vector<GroupStatus> groups;
  /// Without this one.
  std::vector<ProcessStatus> processes;
  /// The name and the length of its dead-letter stream.
  std::string dead_letter_name;
  std::uint64_t dead_letters = 0;
  shmstream::Time taken;

  /// "ok", "full", "disk error" or "unreadable".
  [[nodiscard]] std::string_view state() const;
  [[nodiscard]] bool is_stopped(std::uint32_t pid) const;
  /// "alive", "stopped", "dead" or "detached".
  [[nodiscard]] std::string_view state_of(const shmstream::ConsumerInfo& consumer) const;
};

StreamStatus status_of(const shmstream::Stream& stream, const shmstream::Location& location);

/// One for each name, except for streams that do not exist any more. No names means all streams.
std::vector<StreamStatus> statuses_of(const std::vector<std::string>& names,
                                      const shmstream::Location& location);

}  // namespace shmctl
