// Feeds sensor readings to the Python workers in workers.py, and slows to their pace.
//
//     python3 workers.py & sensors [COUNT]

#include <shmstream/shmstream.h>

#include <array>
#include <chrono>
#include <cstddef>
#include <exception>
#include <iostream>
#include <string>
#include <string_view>

int main(int argc, char** argv) try {
  constexpr std::array<std::string_view, 3> sensors{"boiler", "intake", "turbine"};
  const std::size_t count = argc > 1 ? std::stoull(argv[1]) : 1'000'000;

  // In memory only. When the workers fall 4 MiB behind, append() waits for them.
  auto producer = shmstream::Stream::open("telemetry", {.storage = shmstream::Storage::memory,
                                                        .retain = shmstream::Retain::consumed,
                                                        .memory = 4 << 20,
                                                        .append_timeout = std::chrono::minutes{1}})
                      .producer();

  for (std::size_t i = 0; i < count; ++i) {
    producer.append(
        {{"sensor", sensors[i % sensors.size()]}, {"celsius", std::to_string(i % 100)}});
  }
  std::cout << count << " readings sent\n";
} catch (const std::exception& error) {
  std::cerr << "sensors: " << error.what() << '\n';
  return 1;
}
