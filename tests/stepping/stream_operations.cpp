// Creating, opening, recovering, checkpointing, reaping and removing a stream.

#include "tests/stepping/operation.h"

namespace stepping {
namespace {

std::string open_by_name(const Options& options) {
  return stepped([&] { return Stream::open(stream_name, options); }).name();
}

std::string remove_by_name(const Options& options) {
  return std::to_string(stepped([&] { return Stream::remove(stream_name, options.location); }));
}

/// Leaves a round's worth of every kind of work, and starts the thread that does it.
std::string checkpoint(const Stream& stream) {
  add_segments(stream);
  stream.trim({.min_id = nth(14)});
  try {
    stream.sync({});
  } catch (const Error& error) {
    if (error.code() != Errc::timeout) throw;
  }
  stepped([&] { stream.checkpoint(); });
  stream.sync();
  return "synced";
}

std::string read_from_disk(const Stream& stream) {
  Reader reader = stream.reader({From::after(nth(2)), Wait::sleep, OnGap::report});
  return describe(stepped([&] { return reader.try_read(3); }));
}

std::string append_a_large_entry(const Stream& stream) {
  Producer producer = stream.producer();
  const std::string bytes = sample(13, large_size);
  return stepped([&] { return producer.append(bytes); }).str();
}

std::string verify(const Stream& stream) {
  return std::to_string(stepped([&] { return stream.verify(); }).problems.size());
}

/// Leaves a page of seats to the dead, so that the next handle takes one of theirs.
void abandon_seats(const Stream& stream) {
  test::Child crowd([&](const test::Line& parent) {
    std::vector<Reader> readers;
    std::array<Batch, 62> batches;
    for (Batch& batch : batches) batch = readers.emplace_back(stream.reader()).try_read(1);
    parent.send();
    parent.receive();
  });
  crowd.receive();
}

std::string take_seats(const Stream& stream) {
  return std::to_string(
      stepped([&] {
        return std::array{stream.producer(), stream.producer(), stream.producer()};
      }).size());
}

}  // namespace

std::vector<Operation> stream_operations() {
  using enum Operation::Start;
  const Options durable{.storage = Storage::durable};
  const std::string name{stream_name};
  return {
      {.name = "create", .start = absent, .act_by_name = open_by_name, .result = name},
      {.name = "create_durable",
       .options = durable,
       .start = absent,
       .act_by_name = open_by_name,
       .result = name},
      {.name = "open", .act_by_name = open_by_name, .result = name},
      {.name = "open_durable", .options = durable, .act_by_name = open_by_name, .result = name},
      {.name = "recover",
       .options = durable,
       .start = rebooted,
       .act_by_name = open_by_name,
       .result = name},
      {.name = "read_from_disk",
       .options = durable,
       .start = rebooted,
       .act = read_from_disk,
       .result = "3 4 5"},
      {.name = "checkpoint",
       .options = durable,
       .start = rebooted,
       .act = checkpoint,
       .result = "synced",
       .flow = Operation::Flow::in_thread},
      {.name = "reap_a_dead_writer",
       .casualty = append_a_large_entry,
       .act = verify,
       .result = "0"},
      {.name = "take_a_dead_seat", .arrange = abandon_seats, .act = take_seats, .result = "3"},
      {.name = "remove", .act_by_name = remove_by_name, .result = "1"},
      {.name = "remove_durable", .options = durable, .act_by_name = remove_by_name, .result = "1"},
  };
}

}  // namespace stepping
