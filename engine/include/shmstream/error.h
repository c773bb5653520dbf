#pragma once

#include <shmstream/export.h>

#include <cstdint>
#include <stdexcept>
#include <string>
#include <string_view>

namespace shmstream {

enum class Errc {
  invalid_argument = 1,  ///< A bad ID, name, size or option.
  not_found,             ///< No such stream, or no such entry.
  no_group,              ///< No such group, or it was destroyed.
  exists,                ///< The stream or group is already there.
  id_too_small,          ///< The ID is not above the stream's top ID.
  id_exhausted,          ///< The stream has used the last possible ID.
  full,                  ///< No room within the timeout; the message says what holds it.
  limit,                 ///< Past one of the limits in limits.h, or the state memory is used up.
  gap,                   ///< Entries were dropped before this reader saw them. See GapError.
  gone,                  ///< The stream was removed, or its region file was. Open it again.
  mismatch,              ///< A named setting, or the data directory, disagrees with the stream.
  busy,                  ///< A live process holds the consumer name or the data directory.
  damaged,               ///< A region or data file is foreign, truncated or corrupt.
  version,               ///< A region or data file has another format version.
  permission,            ///< The operating system refused access.
  io,                    ///< Any other failed system call, here or in the checkpointer.
  timeout,               ///< No checkpointer made the data durable in time.
};

/// The enumerator's own name, such as "not_found".
SHMSTREAM_API std::string_view to_string(Errc code);

/// Every failure. what() names the stream, the cause and the remedy.
class SHMSTREAM_API Error : public std::runtime_error {
 public:
  Error(Errc code, const std::string& message) : std::runtime_error(message), code_(code) {}

  [[nodiscard]] Errc code() const noexcept { return code_; }

 private:
  Errc code_;
};

/// Thrown once for each gap. The next read goes on at the first entry that is left.
class SHMSTREAM_API GapError : public Error {
 public:
  GapError(std::uint64_t missed, const std::string& message)
      : Error(Errc::gap, message), missed_(missed) {}

  [[nodiscard]] std::uint64_t missed() const noexcept { return missed_; }

 private:
  std::uint64_t missed_;
};

}  // namespace shmstream
