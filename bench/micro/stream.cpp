// Stream and Id.

#include "micro/fixture.h"

namespace shmbench::micro {
namespace {

/// Times `call` on a stream that holds many entries, and on IDs from all over it.
template <typename Call>
void among_entries(State& state, const Call& call) {
  Bench bench(Retain::all);
  measure_scattered(state, bench.fill(stock), [&](Id id) { return call(bench.stream, id); });
}

void stream_open(State& state) {
  const Bench bench;
  measure(state, [&] { return Stream::open("bench", {.location = bench.options.location}); });
}
BENCHMARK(stream_open);

void stream_create_and_remove(State& state) {
  const Bench bench;
  measure(state, [&] {
    Stream::open("other", {.storage = Storage::memory, .location = bench.options.location});
    return Stream::remove("other", bench.options.location);
  });
}
BENCHMARK(stream_create_and_remove);

void stream_producer(State& state) {
  among_entries(state, [](const Stream& stream, Id) { return stream.producer(); });
}
BENCHMARK(stream_producer);

void stream_reader(State& state) {
  among_entries(state,
                [](const Stream& stream, Id id) { return stream.reader({.from = From::id(id)}); });
}
BENCHMARK(stream_reader);

void stream_find_group(State& state) {
  among_entries(state, [](const Stream& stream, Id) { return stream.group("group"); });
}
BENCHMARK(stream_find_group);

void stream_create_and_destroy_group(State& state) {
  among_entries(state, [](const Stream& stream, Id) {
    stream.create_group("group");
    return stream.destroy_group("group");
  });
}
BENCHMARK(stream_create_and_destroy_group);

void stream_length(State& state) {
  among_entries(state, [](const Stream& stream, Id) { return stream.length(); });
}
BENCHMARK(stream_length);

void stream_top_id(State& state) {
  among_entries(state, [](const Stream& stream, Id) { return stream.top_id(); });
}
BENCHMARK(stream_top_id);

void stream_info(State& state) {
  among_entries(state, [](const Stream& stream, Id) { return stream.info(); });
}
BENCHMARK(stream_info);

void stream_verify(State& state) {
  among_entries(state, [](const Stream& stream, Id) { return stream.verify(); });
  state.SetItemsProcessed(state.iterations() * static_cast<std::int64_t>(stock));
}
BENCHMARK(stream_verify);

void stream_range(State& state) {
  among_entries(state, [&](const Stream& stream, Id id) {
    return stream.range(id, Id::max(), argument(state)).size();
  });
}
BENCHMARK(stream_range)->Arg(1)->Arg(100);

void stream_range_from_time(State& state) {
  among_entries(state, [](const Stream& stream, Id id) {
    return stream.range(Id::at(Time{Millis{id.ms}}), Id::max(), 1).size();
  });
}
BENCHMARK(stream_range_from_time);

void stream_reverse_range(State& state) {
  among_entries(state, [&](const Stream& stream, Id id) {
    return stream.reverse_range(id, Id::min(), argument(state)).size();
  });
}
BENCHMARK(stream_reverse_range)->Arg(1)->Arg(100);

void stream_trim(State& state) {
  Bench bench(Retain::all);
  measure_using_up(
      state, argument(state), [&] { return bench.fill(stock); },
      [&](auto ids) { return bench.stream.trim({.min_id = ids.back().next()}); });
}
BENCHMARK(stream_trim)->Arg(1)->Arg(1000);

void stream_erase(State& state) {
  Bench bench(Retain::all);
  measure_using_up(
      state, argument(state), [&] { return bench.fill(stock); },
      [&](auto ids) { return bench.stream.erase(ids); });
}
BENCHMARK(stream_erase)->Arg(1)->Arg(100);

void watch_arm(State& state) {
  const Bench bench;
  Watch watch = bench.stream.watch();
  repeat(state, [&] { watch.arm(); });
}
BENCHMARK(watch_arm);

void id_parse(State& state) {
  measure(state, [] { return Id::parse("1700000000000-12345"); });
}
BENCHMARK(id_parse);

void id_str(State& state) {
  measure(state, [] { return Id{1'700'000'000'000, 12345}.str(); });
}
BENCHMARK(id_str);

}  // namespace
}  // namespace shmbench::micro
