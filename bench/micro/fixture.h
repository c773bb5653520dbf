#pragma once

#include "harness/files.h"

#include <benchmark/benchmark.h>
#include <shmstream/shmstream.h>

#include <cstddef>
#include <string>
#include <vector>

namespace shmbench::micro {

using namespace shmstream;
using benchmark::DoNotOptimize;
using benchmark::State;

/// Entries that a case reads, acks or deletes between two pauses of the clock.
inline constexpr std::size_t stock = 100'000;

/// A stream of a case's own, with a producer and a 64-byte entry to append.
struct Bench {
  explicit Bench(Retain retain = Retain::consumed, Storage storage = Storage::memory)
      : options{.storage = storage,
                .retain = retain,
                .memory = std::uint64_t{64} << 20U,
                .location = {.dir = regions.path(), .data_dir = data.path()},
                .prefault = true} {}

  /// Appends `count` entries and returns their IDs.
  std::vector<Id> fill(std::size_t count) {
    std::vector<Id> ids(count);
    for (Id& id : ids) id = producer.append(entry);
    return ids;
  }

  /// The same, and leaves them pending in `group` under the name "owner".
  std::vector<Id> fill_pending(const Group& group, std::size_t count) {
    std::vector<Id> ids = fill(count);
    while (group.read_new("owner", 100)) {
    }
    return ids;
  }

  Scratch regions{"/dev/shm"};
  Scratch data{"/var/tmp"};
  Options options;
  Stream stream = Stream::open("bench", options);
  Producer producer = stream.producer();
  std::string entry = std::string(64, 'x');
};

template <typename Call>
void repeat(State& state, const Call& call) {
  for ([[maybe_unused]] auto iteration : state) call();
}

/// Times `call`, which returns something.
template <typename Call>
void measure(State& state, const Call& call) {
  repeat(state, [&] { DoNotOptimize(call()); });
}

/// Times `call` on each `step` IDs in turn. When they run out, `refill` gives more, untimed.
template <typename Refill, typename Call>
void measure_using_up(State& state, std::size_t step, const Refill& refill, const Call& call) {
  std::vector<Id> ids;
  std::size_t next = 0;
  repeat(state, [&] {
    if (next == ids.size()) {
      state.PauseTiming();
      ids = refill();
      next = 0;
      state.ResumeTiming();
    }
    DoNotOptimize(call(std::span<const Id>{ids}.subspan(next, step)));
    next += step;
  });
  state.SetItemsProcessed(state.iterations() * static_cast<std::int64_t>(step));
}

/// Times `call` on IDs taken from all over `ids`.
template <typename Call>
void measure_scattered(State& state, const std::vector<Id>& ids, const Call& call) {
  constexpr std::size_t prime_stride = 7919;
  std::size_t next = 0;
  measure(state, [&] { return call(ids[next = (next + prime_stride) % ids.size()]); });
}

inline std::size_t argument(const State& state) { return static_cast<std::size_t>(state.range(0)); }

}  // namespace shmbench::micro
