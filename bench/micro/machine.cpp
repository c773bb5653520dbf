// What an append with a true time cannot do without: no code of shmstream's runs here.

#include <benchmark/benchmark.h>

#include <atomic>
#include <cstdint>

namespace shmbench::micro {
namespace {

#ifdef __x86_64__
void machine_cycle_counter(benchmark::State& state) {
  for ([[maybe_unused]] auto turn : state) benchmark::DoNotOptimize(__builtin_ia32_rdtsc());
}
BENCHMARK(machine_cycle_counter);
#endif

void machine_compare_and_swap(benchmark::State& state) {
  std::atomic<std::uint64_t> word{0};
  std::uint64_t count = 0;
  for ([[maybe_unused]] auto turn : state) {
    std::uint64_t expected = count++;
    benchmark::DoNotOptimize(
        word.compare_exchange_strong(expected, count, std::memory_order_seq_cst));
  }
}
BENCHMARK(machine_compare_and_swap);

}  // namespace
}  // namespace shmbench::micro
