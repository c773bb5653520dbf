#include <initializer_list>

#include "tests/fuzz/specimen.h"

namespace shmstream::test {
namespace {

constexpr std::array some_ids{Id{1000, 2}, Id{1001, 1}, Id{2000, 0}, Id{2002, 3}};

void try_each(std::initializer_list<std::function<void()>> calls) {
  for (const auto& call : calls) (void)error_of(call);
}

/// Touches every byte, so that a view of the wrong memory is noticed.
void touch(const Batch& batch) {
  static volatile std::size_t sum = 0;
  for (const Entry& entry : batch) {
    for (const Field& field : entry) {
      sum = sum + std::hash<std::string_view>{}(field.name) + std::string{field.value}.size();
    }
  }
}

void call_readers(const Stream& stream) {
  try_each({
      [&] { (void)stream.info(); },
      [&] { (void)stream.processes(); },
      [&] { (void)stream.length(), (void)stream.top_id(), (void)stream.limits(); },
      [&] { (void)stream.verify(); },
      [&] { touch(stream.range()); },
      [&] { touch(stream.range(some_ids[1], some_ids[3], 5)); },
      [&] { touch(stream.reverse_range()); },
      [&] { touch(stream.reverse_range(some_ids[2], Id::min(), 3)); },
      [&] {
        Reader reader = stream.reader({.on_gap = OnGap::report});
        for (int read = 0; read < 4; ++read) touch(reader.try_read(10));
        reader.seek(From::after(some_ids[1]));
        touch(reader.read({2, 100, {}}));
      },
  });
}

void call_group(const Group& group) {
  try_each({
      [&] { (void)group.info(); },
      [&] { (void)group.consumers(); },
      [&] { (void)group.pending_summary(), (void)group.pending(); },
      [&] { (void)group.pending({.consumer = "reader"}); },
      [&] { touch(group.read_pending("reader", Id::min(), 100)); },
      [&] { touch(group.read_new("second", 3)); },
      [&] { touch(group.claim("second", some_ids, {.force = true})); },
      [&] { touch(group.auto_claim("third", {}, Id::min(), 3).entries); },
      [&] { touch(group.claim_idle("second", {}, 3).entries); },
      [&] { group.nack(std::span{some_ids}.first(2)); },
      [&] {
        Consumer consumer = group.consumer("reader", {.on_gap = OnGap::report});
        consumer.try_read(2).nack();
        consumer.try_read(2).extend();
        for (int read = 0; read < 3; ++read) consumer.try_read(10).ack();
      },
      [&] { group.ack(std::span{some_ids}.last(1)); },
      [&] { group.ack_and_erase(std::span{some_ids}.first(1), RefPolicy::acked); },
      [&] {
        group.restore({{1500, 0}, "third", {}, 2});
      },
      [&] { group.seek(From::start()), touch(group.read_new("second", unlimited)); },
      [&] { group.remove_consumer("third"); },
      [&] { group.configure({.max_deliveries = 3}); },
  });
}

void call_writers(const Stream& stream) {
  const std::string large(6000, 'x');
  try_each({
      [&] { stream.producer().append("plain"); },
      [&] {
        stream.producer().append_once({{"a", "b"}}, {"producer"});
      },
      [&] { stream.producer().append(large); },
      [&] { stream.producer().append_batch(std::vector<Payload>(300, "in a batch")); },
      [&] { stream.producer().reserve(2000).commit(); },
      [&] { stream.erase(some_ids, RefPolicy::remove); },
      [&] { stream.trim({.min_id = some_ids[2], .policy = RefPolicy::acked}); },
      [&] { stream.set_top({stream.top_id().next()}); },
      [&] { stream.destroy_group("idle"); },
      [&] { stream.create_group("new", From::end()); },
      [&] { stream.configure({.max_len = 200, .max_bytes = 8192}); },
      [&] { stream.trim({.max_len = 1}); },
  });
}

}  // namespace

void make_every_call(const Site& site, bool checkpoint) {
  const auto use = [&] {
    const Stream stream = site.open({.checkpoint = checkpoint, .append_timeout = {}});
    call_readers(stream);
    try_each({[&] { call_group(stream.group("g")); }, [&] { (void)stream.groups(); }});
    call_writers(stream);
    call_readers(stream);
  };
  if (checkpoint) try_each({[&] { site.repair(); }});
  try_each({use});
}

}  // namespace shmstream::test
