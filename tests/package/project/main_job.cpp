// main_job produce|consume COUNT: passes numbered orders through a group, and prints their sum.

#include <shmstream/shmstream.h>

#include <chrono>
#include <cstdint>
#include <iostream>
#include <string>
#include <string_view>

int main(int argc, char** argv) {
  using namespace std::chrono_literals;
  if (argc != 3) return 2;
  const std::uint64_t count = std::stoull(argv[2]);
  const auto orders = shmstream::Stream::open("orders");

  if (std::string_view{argv[1]} == "produce") {
    auto producer = orders.producer();
    for (std::uint64_t n = 1; n <= count; ++n) producer.append({{"n", std::to_string(n)}});
    return 0;
  }

  // An exception must cross from the library with its type intact.
  try {
    orders.producer().append("too early", shmstream::Id::min());
    return 1;
  } catch (const shmstream::Error& error) {
    std::cerr << error.what() << '\n';
  }

  auto consumer = orders.group("billing").consumer("c1");
  std::uint64_t sum = 0;
  for (std::uint64_t seen = 0; seen < count;) {
    auto batch = consumer.read(100, 60s);
    if (!batch) return 1;
    for (const auto& entry : batch) sum += std::stoull(std::string{entry["n"]});
    seen += batch.ack();
  }
  std::cout << sum << '\n';
}
