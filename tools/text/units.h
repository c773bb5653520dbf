#pragma once

// Numbers, sizes, durations and times as people type and read them. The parsers throw UsageError.

#include <shmstream/id.h>

#include <cstdint>
#include <string>
#include <string_view>

namespace shmctl {

/// A whole number, 0 or more.
std::uint64_t parse_count(std::string_view text);
/// "4096", "64K", "1.5G", "256MiB", "256 mb". Every unit is a power of 1024.
std::uint64_t parse_size(std::string_view text);
/// "250ms", "2s", "1.5h", "1h30m", "7d". Only zero may go without a unit.
shmstream::Millis parse_duration(std::string_view text);
/// "2026-03-01", "2026-03-01 14:30", "2026-03-01T14:30:15.250Z", "2026-03-01T14:30+01:00".
/// Without a zone it is local time.
shmstream::Time parse_time(std::string_view text);

/// "1,234,567".
std::string format_count(std::uint64_t count);
/// "1 entry", "1,234 entries".
std::string format_entries(std::uint64_t count);
/// "950", "12.3k", "4.5M": at most five columns.
std::string format_compact(double value);
/// "512 B", "32 MiB", "1.5 GiB".
std::string format_size(std::uint64_t bytes);
/// "250ms", "1.5s", "2m5s", "3h", "2d4h".
std::string format_duration(shmstream::Millis duration);
/// "2026-03-01T14:30:15.250Z".
std::string format_time(shmstream::Time time);

/// The wall clock.
shmstream::Time now();

}  // namespace shmctl
