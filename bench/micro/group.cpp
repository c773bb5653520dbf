// Group: the Redis-style calls, with many rows pending.

#include "micro/fixture.h"

namespace shmbench::micro {
namespace {

/// Times `call`, which settles the pending rows that it is given.
template <typename Call>
void settle_with(State& state, const Call& call) {
  Bench bench;
  const Group group = bench.stream.group("group");
  measure_using_up(
      state, argument(state), [&] { return bench.fill_pending(group, stock); },
      [&](auto ids) { return call(group, ids); });
}

/// Times `call` on pending rows, which it leaves pending.
template <typename Call>
void among_pending(State& state, const Call& call) {
  Bench bench;
  const Group group = bench.stream.group("group");
  measure_scattered(state, bench.fill_pending(group, stock),
                    [&](Id id) { return call(group, id); });
}

void group_read_new(State& state) {
  Bench bench;
  const Group group = bench.stream.group("group");
  std::vector<Id> delivered;
  measure_using_up(
      state, argument(state),
      [&] {
        group.ack(delivered);
        return delivered = bench.fill(stock);
      },
      [&](auto ids) { return group.read_new("owner", ids.size()).size(); });
}
BENCHMARK(group_read_new)->Arg(1)->Arg(100);

void group_ack(State& state) {
  settle_with(state, [](const Group& group, auto ids) { return group.ack(ids); });
}
BENCHMARK(group_ack)->Arg(1)->Arg(100);

void group_ack_and_erase(State& state) {
  settle_with(state, [](const Group& group, auto ids) { return group.ack_and_erase(ids); });
}
BENCHMARK(group_ack_and_erase)->Arg(1)->Arg(100);

void group_nack(State& state) {
  among_pending(state, [](const Group& group, Id id) { return group.nack({&id, 1}); });
}
BENCHMARK(group_nack);

void group_read_pending(State& state) {
  among_pending(
      state, [](const Group& group, Id id) { return group.read_pending("owner", id, 10).size(); });
}
BENCHMARK(group_read_pending);

void group_claim(State& state) {
  among_pending(state, [](const Group& group, Id id) {
    return group.claim("other", {&id, 1}).size();
  });
}
BENCHMARK(group_claim);

void group_auto_claim(State& state) {
  among_pending(state, [](const Group& group, Id id) {
    return group.auto_claim("other", Millis{0}, id, 10).next;
  });
}
BENCHMARK(group_auto_claim);

void group_claim_idle(State& state) {
  among_pending(state, [](const Group& group, Id) {
    return group.claim_idle("other", Millis{0}, 10).entries.size();
  });
}
BENCHMARK(group_claim_idle);

void group_pending(State& state) {
  among_pending(
      state, [](const Group& group, Id id) { return group.pending({.first = id, .count = 10}); });
}
BENCHMARK(group_pending);

void group_pending_summary(State& state) {
  among_pending(state, [](const Group& group, Id) { return group.pending_summary(); });
}
BENCHMARK(group_pending_summary);

void group_info(State& state) {
  among_pending(state, [](const Group& group, Id) { return group.info(); });
}
BENCHMARK(group_info);

void group_consumers(State& state) {
  among_pending(state, [](const Group& group, Id) { return group.consumers(); });
}
BENCHMARK(group_consumers);

void group_seek(State& state) {
  among_pending(state, [](const Group& group, Id id) {
    group.seek(From::after(id));
    return id;
  });
}
BENCHMARK(group_seek);

void group_create_and_remove_consumer(State& state) {
  among_pending(state, [](const Group& group, Id) {
    group.create_consumer("other");
    return group.remove_consumer("other");
  });
}
BENCHMARK(group_create_and_remove_consumer);

void group_join_and_leave(State& state) {
  among_pending(state,
                [](const Group& group, Id) { return group.consumer("other").name().size(); });
}
BENCHMARK(group_join_and_leave);

}  // namespace
}  // namespace shmbench::micro
