// Producer and Reservation. The streams are `latest`, so reclaiming space is part of the cost.

#include "harness/payload.h"
#include "micro/fixture.h"

namespace shmbench::micro {
namespace {

void append_bytes(State& state) {
  Bench bench(Retain::latest);
  const std::string entry(argument(state), 'x');
  measure(state, [&] { return bench.producer.append(entry); });
  state.SetBytesProcessed(state.iterations() * state.range(0));
}
BENCHMARK(append_bytes)->RangeMultiplier(4)->Range(16, 1 << 20);

void append_fields(State& state) {
  Bench bench(Retain::latest);
  const Deck deck(12 * argument(state), argument(state));
  const Payload entry = deck.deal(0, 1).front();
  measure(state, [&] { return bench.producer.append(entry); });
}
BENCHMARK(append_fields)->Arg(1)->Arg(5)->Arg(20);

void append_exact_id(State& state) {
  Bench bench(Retain::latest);
  Id id{1, 0};
  measure(state, [&] { return bench.producer.append(bench.entry, id = id.next()); });
}
BENCHMARK(append_exact_id);

void try_append(State& state) {
  Bench bench(Retain::latest);
  measure(state, [&] { return bench.producer.try_append(bench.entry); });
}
BENCHMARK(try_append);

void append_batch(State& state) {
  Bench bench(Retain::latest);
  const std::vector<Payload> entries(argument(state), bench.entry);
  measure(state, [&] { return bench.producer.append_batch(entries); });
  state.SetItemsProcessed(state.iterations() * state.range(0));
}
BENCHMARK(append_batch)->Arg(8)->Arg(64)->Arg(1024);

void append_once(State& state) {
  Bench bench(Retain::latest);
  std::uint64_t key = 0;
  measure(state, [&] {
    return bench.producer.append_once(bench.entry, {"gateway", std::to_string(++key)});
  });
}
BENCHMARK(append_once);

void append_once_duplicate(State& state) {
  Bench bench(Retain::latest);
  measure(state, [&] { return bench.producer.append_once(bench.entry, {"gateway", "key"}); });
}
BENCHMARK(append_once_duplicate);

void reserve_and_commit(State& state) {
  Bench bench(Retain::latest);
  measure(state, [&] {
    Reservation room = bench.producer.reserve(bench.entry.size());
    std::memcpy(room.bytes().data(), bench.entry.data(), bench.entry.size());
    return room.commit();
  });
}
BENCHMARK(reserve_and_commit);

void append_and_wait_durable(State& state) {
  Bench bench(Retain::all, Storage::durable);
  measure(state, [&] { return bench.stream.wait_durable(bench.producer.append(bench.entry)); });
}
BENCHMARK(append_and_wait_durable)->UseRealTime();

void append_and_sync(State& state) {
  Bench bench(Retain::all, Storage::durable);
  repeat(state, [&] {
    bench.producer.append(bench.entry);
    bench.stream.sync();
  });
}
BENCHMARK(append_and_sync)->UseRealTime();

}  // namespace
}  // namespace shmbench::micro
