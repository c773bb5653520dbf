#include <fmt/core.h>
#include <getopt.h>

#include <array>
#include <chrono>
#include <cstdio>
#include <random>

#include "tests/chaos/round.h"
#include "tools/text/units.h"
#include "tools/text/usage_error.h"

namespace {

constexpr const char* usage = R"(Usage: chaos_soak [--seed N] [--rounds N] [--duty PERCENT] DURATION

Runs producers, readers and groups under random SIGKILL and SIGSTOP, in rounds, and checks what
they saw. A round's seed fixes its stream and each worker's choices, but not their timing.

  --seed N         The first round's seed. Default: a random one
  --rounds N       Stop after this many rounds, if that is sooner
  --duty PERCENT   Work for this share of the time, to run beside other jobs. Default: 100)";

struct Request {
  std::uint64_t seed = std::random_device{}();
  std::uint64_t rounds = ~std::uint64_t{0};
  std::uint64_t duty = 100;
  shmstream::Millis duration{};
};

Request parse_request(int argc, char** argv) {
  constexpr std::array<option, 4> options{{{"seed", required_argument, nullptr, 0},
                                           {"rounds", required_argument, nullptr, 0},
                                           {"duty", required_argument, nullptr, 0}}};
  Request request;
  const std::array values{&request.seed, &request.rounds, &request.duty};
  int found = 0;
  for (int index = 0; (found = getopt_long(argc, argv, "", options.data(), &index)) == 0;) {
    *values.at(index) = shmctl::parse_count(optarg);
  }
  if (found != -1 || optind + 1 != argc || request.duty == 0 || request.duty > 100) {
    throw shmctl::UsageError(usage);
  }
  request.duration = shmctl::parse_duration(argv[optind]);
  return request;
}

}  // namespace

int main(int argc, char** argv) try {
  using shmctl::format_count;
  const Request request = parse_request(argc, argv);
  const auto end = std::chrono::steady_clock::now() + request.duration;
  chaos::Tally tally;
  for (std::uint64_t seed = request.seed;
       tally.rounds < request.rounds && std::chrono::steady_clock::now() < end; ++seed) {
    fmt::print(stderr, "seed {}: {}\n", seed, chaos::describe_round(seed));
    chaos::run_round(seed, static_cast<std::uint32_t>(request.duty), tally);
  }
  fmt::print(
      "{} rounds passed: {} kills, {} stops, {} entries, {} read, {} redeliveries, {} dead "
      "letters, {} gaps\n",
      format_count(tally.rounds), format_count(tally.kills), format_count(tally.stops),
      format_count(tally.entries), format_count(tally.reads), format_count(tally.redeliveries),
      format_count(tally.dead_letters), format_count(tally.gaps));
  return 0;
} catch (const shmctl::UsageError& error) {
  fmt::print(stderr, "{}\n", error.what());
  return 2;
} catch (const std::exception& error) {
  fmt::print(stderr, "FAILED: {}\n", error.what());
  return 1;
}
