#pragma once

#include <shmstream/id.h>

#include <cstdint>
#include <limits>

#include "shm/radix_tree.h"

namespace shmstream::engine {

/// An entry's ordinal in its stream. Positions are dense, start at zero and are never reused.
enum class Position : std::uint64_t { end_of_time = std::numeric_limits<std::uint64_t>::max() };

constexpr std::uint64_t ordinal(Position position) { return static_cast<std::uint64_t>(position); }
constexpr Position operator+(Position at, std::uint64_t count) {
  return Position{ordinal(at) + count};
}
constexpr Position operator-(Position at, std::uint64_t count) {
  return Position{ordinal(at) - count};
}
constexpr std::uint64_t operator-(Position to, Position from) {
  return ordinal(to) - ordinal(from);
}
/// The number of positions from `from` up to `to`, or zero.
constexpr std::uint64_t distance(Position from, Position to) { return to > from ? to - from : 0; }

constexpr shm::Key to_key(Id id) { return shm::make_key(id.ms, id.seq); }

/// The first position whose ID is at or above one that was looked for.
struct Found {
  Position position{};
  bool exact = false;
};

/// Finds `id` among `count` consecutive IDs that end with `last`, just before `end`. `id <= last`.
constexpr Found find_in_run(Id id, Id last, std::uint64_t count, Position end) {
  if (id.ms != last.ms || last.seq - id.seq >= count) return {end - count, false};
  return {end - (last.seq - id.seq + 1), true};
}

}  // namespace shmstream::engine
