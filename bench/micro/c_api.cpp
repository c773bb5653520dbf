// The C API beside the C++ one, on the same work.

#include "harness/failure.h"
#include "harness/payload.h"
#include "micro/fixture.h"

#include <shmstream/shmstream_c.h>

namespace shmbench::micro {
namespace {

void check(shmstream_status status) {
  if (status != SHMSTREAM_OK) fail("{}", shmstream_error_message());
}

shmstream_bytes c_bytes(std::string_view bytes) { return {bytes.data(), bytes.size()}; }

/// C's handles on a Bench's stream.
struct CHandles {
  explicit CHandles(const Bench& bench) {
    shmstream_options options{};
    options.dir = bench.options.location.dir.c_str();
    options.prefault = true;
    check(shmstream_open("bench", &options, &stream));
    check(shmstream_producer_open(stream, &producer));
    check(shmstream_batch_open(&batch));
  }
  CHandles(const CHandles&) = delete;
  CHandles& operator=(const CHandles&) = delete;
  ~CHandles() {
    shmstream_batch_close(batch);
    shmstream_source_close(consumer);
    shmstream_group_close(group);
    shmstream_producer_close(producer);
    shmstream_close(stream);
  }

  void join() {
    check(shmstream_group_open(stream, "group", &group));
    check(shmstream_consumer_open(group, "member", nullptr, &consumer));
  }

  shmstream_stream* stream = nullptr;
  shmstream_producer* producer = nullptr;
  shmstream_group* group = nullptr;
  shmstream_source* consumer = nullptr;
  shmstream_batch* batch = nullptr;
};

void c_append_bytes(State& state) {
  const Bench bench(Retain::latest);
  const CHandles c(bench);
  const std::string entry(argument(state), 'x');
  shmstream_id id{};
  repeat(state, [&] { check(shmstream_append(c.producer, entry.data(), entry.size(), &id)); });
}
BENCHMARK(c_append_bytes)->Arg(64)->Arg(1024);

void c_append_fields(State& state) {
  const Bench bench(Retain::latest);
  const CHandles c(bench);
  const Deck deck(12 * argument(state), argument(state));
  std::vector<shmstream_field> fields;
  for (const Field& field : deck.deal(0, 1).front().fields()) {
    fields.push_back({c_bytes(field.name), c_bytes(field.value)});
  }
  shmstream_id id{};
  repeat(state,
         [&] { check(shmstream_append_fields(c.producer, fields.data(), fields.size(), &id)); });
}
BENCHMARK(c_append_fields)->Arg(1)->Arg(5)->Arg(20);

void c_append_batch(State& state) {
  const Bench bench(Retain::latest);
  const CHandles c(bench);
  const std::vector entries(argument(state), shmstream_payload{c_bytes(bench.entry), nullptr, 0});
  repeat(state, [&] {
    check(shmstream_append_batch(c.producer, entries.data(), entries.size(), nullptr, nullptr));
  });
  state.SetItemsProcessed(state.iterations() * state.range(0));
}
BENCHMARK(c_append_batch)->Arg(8)->Arg(64)->Arg(1024);

/// Reads, has `visit` take each entry's ID and data, and acks, as consumer_visit_and_ack does.
template <typename Visit>
void c_consume_with(State& state, const Visit& visit) {
  Bench bench;
  CHandles c(bench);
  c.join();
  const auto consume = [&](std::span<const Id> ids) {
    for (std::size_t left = ids.size(), acked = 0; left != 0; left -= acked) {
      check(shmstream_read(c.consumer, left, SHMSTREAM_FOREVER, c.batch));
      visit(c.batch);
      check(shmstream_batch_ack(c.batch, &acked));
    }
    return ids.size();
  };
  measure_using_up(
      state, argument(state), [&] { return bench.fill(stock); }, consume);
}

void c_consumer_visit_and_ack(State& state) {
  std::vector<shmstream_id> ids(argument(state));
  std::vector<shmstream_bytes> data(ids.size());
  c_consume_with(state, [&](const shmstream_batch* batch) {
    const std::size_t count = shmstream_batch_data(batch, ids.data(), data.data(), ids.size());
    for (std::size_t i = 0; i < count; ++i) DoNotOptimize(ids[i].seq + data[i].size);
  });
}
BENCHMARK(c_consumer_visit_and_ack)->Arg(1)->Arg(100)->Arg(1000);

void c_consumer_visit_each_and_ack(State& state) {
  c_consume_with(state, [](const shmstream_batch* batch) {
    for (std::size_t i = 0, count = shmstream_batch_size(batch); i < count; ++i) {
      const shmstream_entry* entry = shmstream_batch_entry(batch, i);
      DoNotOptimize(shmstream_entry_id(entry).seq + shmstream_entry_data(entry).size);
    }
  });
}
BENCHMARK(c_consumer_visit_each_and_ack)->Arg(100)->Arg(1000);

}  // namespace
}  // namespace shmbench::micro
