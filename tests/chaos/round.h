#pragma once

#include <cstdint>
#include <string>

namespace chaos {

struct Tally {
  std::uint64_t rounds = 0;
  std::uint64_t kills = 0;
  std::uint64_t stops = 0;
  std::uint64_t entries = 0;
  std::uint64_t reads = 0;
  std::uint64_t redeliveries = 0;
  std::uint64_t dead_letters = 0;
  std::uint64_t gaps = 0;
};

/// The stream that a seed stands for, such as "durable, latest, 1 MiB".
std::string describe_round(std::uint64_t seed);

/// Runs the workers on a new stream under faults, lets them drain it, checks their histories and
/// adds to the tally. Throws if a promise was broken.
void run_round(std::uint64_t seed, std::uint32_t duty, Tally& tally);

}  // namespace chaos
