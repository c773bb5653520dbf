#pragma once

#include <cstddef>
#include <cstdint>

/// Past any of these a call is refused at once, with Errc::limit or Errc::invalid_argument.
namespace shmstream::limits {

/// Bytes in a stream's name. `/`, `%`, control bytes and a leading `.` count three each.
inline constexpr std::size_t stream_name = 240;
/// Bytes in the name of a group or a consumer.
inline constexpr std::size_t member_name = 1024;
/// Bytes in an entry. A small region allows less: see StreamInfo::max_entry_size.
inline constexpr std::size_t entry_size = std::size_t{256} << 20U;
/// Producers, readers, consumers and calls in progress on one stream, over all processes.
inline constexpr std::size_t handles = 2048;
inline constexpr std::size_t groups = 1024;
/// Consumers in one group.
inline constexpr std::size_t consumers = 65536;
/// Readers and consumers in one wait_any().
inline constexpr std::size_t wait_sources = 128;
inline constexpr std::uint64_t min_memory = std::uint64_t{1} << 20U;
inline constexpr std::uint64_t max_memory = std::uint64_t{256} << 30U;
inline constexpr std::uint32_t max_dedup_seconds = 86400;
inline constexpr std::uint32_t max_dedup_keys = 10000;

}  // namespace shmstream::limits
