#pragma once

#include <shmstream/export.h>

#include <chrono>
#include <compare>
#include <cstdint>
#include <iosfwd>
#include <limits>
#include <optional>
#include <string>
#include <string_view>

namespace shmstream {

using Millis = std::chrono::milliseconds;
using Time = std::chrono::sys_time<Millis>;
using Timeout = std::chrono::nanoseconds;

inline constexpr Timeout forever = Timeout::max();

/// An entry's ID, `ms-seq`. IDs rise strictly along a stream.
struct SHMSTREAM_API Id {
  std::uint64_t ms = 0;
  std::uint64_t seq = 0;

  static constexpr std::uint64_t max_part = std::numeric_limits<std::uint64_t>::max();

  static constexpr Id min() { return {}; }
  static constexpr Id max() { return {max_part, max_part}; }

  /// The lowest ID that an entry appended at `time` can have.
  static constexpr Id at(Time time) {
    const auto count = time.time_since_epoch().count();
    return {count < 0 ? 0 : static_cast<std::uint64_t>(count), 0};
  }

  /// Reads "ms-seq", or "ms" with `missing_seq` as its sequence. Throws Errc::invalid_argument.
  static Id parse(std::string_view text, std::uint64_t missing_seq = 0);
  static std::optional<Id> try_parse(std::string_view text, std::uint64_t missing_seq = 0);

  [[nodiscard]] std::string str() const;

  /// The neighbouring IDs. They wrap at max() and min().
  [[nodiscard]] constexpr Id next() const {
    return seq == max_part ? Id{ms + 1, 0} : Id{ms, seq + 1};
  }
  [[nodiscard]] constexpr Id previous() const {
    return seq == 0 ? Id{ms - 1, max_part} : Id{ms, seq - 1};
  }

  friend constexpr auto operator<=>(const Id&, const Id&) = default;
};

SHMSTREAM_API std::ostream& operator<<(std::ostream& out, Id id);

}  // namespace shmstream
