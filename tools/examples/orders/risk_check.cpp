// Gives each order exactly one verdict, however often this process is killed.
//
//     risk_check [CRASH_AT]     with a number, it kills itself after that order's verdict
//     shmctl tail verdicts --from 0
//
// A kill between a verdict and the ack makes the group deliver the order again. The retry's append
// names the same key, so the stream turns it away.

#include <chrono>
#include <csignal>
#include <cstddef>
#include <cstdint>
#include <cstring>
#include <exception>
#include <iostream>
#include <string>

#include "order.h"

namespace {

using namespace std::chrono_literals;

constexpr std::int64_t limit_cents = 10'000'000;
constexpr std::size_t batch_size = 256;
/// The verdicts stream must remember the keys of all that can be delivered again.
constexpr std::uint32_t remembered_keys = 4 * batch_size;

const char* verdict_on(const Order& order) {
  return order.price_cents * order.quantity <= limit_cents ? "accepted" : "rejected";
}

}  // namespace

int main(int argc, char** argv) try {
  const std::uint64_t crash_at = argc > 1 ? std::stoull(argv[1]) : 0;
  auto orders = open_orders().group("risk").consumer("checker");
  auto verdicts = shmstream::Stream::open(
                      "verdicts", {.limits = {.dedup_window = 24h, .dedup_keys = remembered_keys}})
                      .producer();

  std::uint64_t decided = 0;
  std::uint64_t repeats = 0;
  while (auto batch = orders.read(batch_size, 1s)) {
    for (const auto& entry : batch) {
      Order order{};
      if (entry.data().size() != sizeof order) {
        std::cerr << "risk_check: " << entry.id() << " is no order\n";
        continue;
      }
      std::memcpy(&order, entry.data().data(), sizeof order);

      const auto result = verdicts.append_once(
          {{"order", std::to_string(order.number)}, {"verdict", verdict_on(order)}},
          {.producer = "risk", .key = entry.id().str()});
      ++(result.duplicate ? repeats : decided);
      if (order.number == crash_at) std::raise(SIGKILL);
    }
    batch.ack();
  }
  std::cout << decided << " orders decided, " << repeats << " retries turned away\n";
} catch (const std::exception& error) {
  std::cerr << "risk_check: " << error.what() << '\n';
  return 1;
}
