// Writes fixed-size orders straight into shared memory, then waits until they are on disk.
//
//     order_gateway [COUNT]

#include <cstdint>
#include <exception>
#include <iostream>
#include <new>
#include <string>

#include "order.h"

int main(int argc, char** argv) try {
  const std::uint64_t count = argc > 1 ? std::stoull(argv[1]) : 100'000;
  const auto orders = open_orders();
  auto producer = orders.producer();

  for (std::uint64_t number = 1; number <= count; ++number) {
    // No reader sees the slot, or waits for it, until the commit.
    auto slot = producer.reserve(sizeof(Order));
    new (slot.bytes().data()) Order{.number = number,
                                    .symbol = {"ACME"},
                                    .price_cents = 12'500,
                                    .quantity = static_cast<std::uint32_t>(number % 1000),
                                    .account = static_cast<std::uint32_t>(number % 7)};
    slot.commit();
  }

  orders.sync();
  std::cout << count << " orders are durable\n";
} catch (const std::exception& error) {
  std::cerr << "order_gateway: " << error.what() << '\n';
  return 1;
}
