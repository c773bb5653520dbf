// Reader, Consumer, Batch and Entry.

#include "harness/payload.h"
#include "micro/fixture.h"

namespace shmbench::micro {
namespace {

/// Reads `count` entries, in as many batches as it takes, and passes each batch to `finish`.
template <typename Finish>
std::size_t read_exactly(Source& source, std::size_t count, const Finish& finish) {
  for (std::size_t left = count; left != 0;) {
    Batch batch = source.read(left);
    left -= batch.size();
    finish(batch);
  }
  return count;
}

void reader_read(State& state) {
  Bench bench(Retain::latest);
  Reader reader = bench.stream.reader();
  measure_using_up(
      state, argument(state), [&] { return bench.fill(stock); },
      [&](auto ids) { return read_exactly(reader, ids.size(), [](Batch&) {}); });
}
BENCHMARK(reader_read)->Arg(1)->Arg(1000);

void reader_read_nothing(State& state) {
  const Bench bench;
  Reader reader = bench.stream.reader();
  measure(state, [&] { return reader.try_read(1).size(); });
}
BENCHMARK(reader_read_nothing);

void reader_seek_and_read(State& state) {
  Bench bench;
  Reader reader = bench.stream.reader();
  measure_scattered(state, bench.fill(stock), [&](Id id) {
    reader.seek(From::id(id));
    return reader.read(1).size();
  });
}
BENCHMARK(reader_seek_and_read);

void wait_any_ready(State& state) {
  Bench bench;
  bench.fill(1);
  Reader idle = bench.stream.reader({.from = From::end()});
  Reader ready = bench.stream.reader();
  measure(state, [&] { return wait_any({&idle, &ready}); });
}
BENCHMARK(wait_any_ready);

template <typename Finish>
void consume_with(State& state, const ConsumerOptions& options, const Finish& finish) {
  Bench bench;
  Consumer consumer = bench.stream.group("group").consumer("member", options);
  measure_using_up(
      state, argument(state), [&] { return bench.fill(stock); },
      [&](auto ids) {
        return read_exactly(consumer, ids.size(), [&](Batch& batch) { finish(consumer, batch); });
      });
}

void consumer_read_no_ack(State& state) {
  consume_with(state, {.no_ack = true}, [](Consumer&, Batch&) {});
}
BENCHMARK(consumer_read_no_ack)->Arg(1)->Arg(1000);

void consumer_read_and_ack(State& state) {
  consume_with(state, {}, [](Consumer&, Batch& batch) { batch.ack(); });
}
BENCHMARK(consumer_read_and_ack)->Arg(1)->Arg(100)->Arg(1000);

void consumer_visit_and_ack(State& state) {
  consume_with(state, {}, [](Consumer&, Batch& batch) {
    for (const Entry& entry : batch) DoNotOptimize(entry.id().seq + entry.data().size());
    batch.ack();
  });
}
BENCHMARK(consumer_visit_and_ack)->Arg(1)->Arg(100)->Arg(1000);

void consumer_read_and_ack_each(State& state) {
  consume_with(state, {}, [](Consumer& consumer, Batch& batch) {
    for (const Entry& entry : batch) consumer.ack(entry.id());
  });
}
BENCHMARK(consumer_read_and_ack_each)->Arg(100);

void consumer_read_and_nack(State& state) {
  Bench bench;
  bench.fill(1);
  Consumer consumer =
      bench.stream.create_group("group", From::start(), {.max_deliveries = 0}).consumer("member");
  measure(state, [&] { return consumer.read(1).nack(); });
}
BENCHMARK(consumer_read_and_nack);

void batch_extend(State& state) {
  Bench bench;
  bench.fill(100);
  Consumer consumer = bench.stream.group("group").consumer("member");
  Batch batch = consumer.read(100);
  measure(state, [&] { return batch.extend(); });
}
BENCHMARK(batch_extend);

void entry_find_last_field(State& state) {
  Bench bench;
  const Deck deck(12 * argument(state), argument(state));
  const Payload entry = deck.deal(0, 1).front();
  bench.producer.append(entry);
  const Batch batch = bench.stream.range();
  measure(state, [&] { return batch.front().find(entry.fields().back().name); });
}
BENCHMARK(entry_find_last_field)->Arg(1)->Arg(5)->Arg(20);

}  // namespace
}  // namespace shmbench::micro
