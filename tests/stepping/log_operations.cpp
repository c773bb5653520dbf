// Appends, reads, deletions and trims.

#include <fmt/core.h>

#include "tests/stepping/operation.h"

namespace stepping {
namespace {

Action appending(std::size_t size, NewId id = {}) {
  return [=](const Stream& stream) {
    Producer producer = stream.producer();
    const std::string bytes = sample(victim_tag, size);
    return stepped([&] { return producer.append(bytes, id); }).str();
  };
}

/// The victim's and the rival's are one append: the rival is the retry.
Action appending_once(std::size_t size, bool as_victim) {
  return [=](const Stream& stream) {
    Producer producer = stream.producer();
    const std::string bytes = sample(victim_tag, size);
    const auto append = [&] { return producer.append_once(bytes, {"producer", "key"}); };
    const Appended appended = as_victim ? stepped(append) : append();
    return appended.id.str() + (appended.duplicate ? " again" : "");
  };
}

Action reading(Id after, std::size_t count) {
  return [=](const Stream& stream) {
    Reader reader = stream.reader({From::after(after), Wait::sleep, OnGap::report});
    return describe(stepped([&] { return reader.read(count); }));
  };
}

Action trimming(Trim trim) {
  return [=](const Stream& stream) {
    return std::to_string(stepped([&] { return stream.trim(trim); }));
  };
}

std::string append_on_a_warm_path(const Stream& stream) {
  Producer producer = stream.producer();
  (void)producer.reserve(small_size);
  const std::string bytes = sample(victim_tag);
  return stepped([&] { return producer.append({{"kind", "sample"}, {data_field, bytes}}); }).str();
}

void add_fillers(Producer& producer, Tag first, Tag count, std::size_t size) {
  for (Tag tag = first; tag != first + count; ++tag) producer.append(sample(tag, size));
}

constexpr Tag warm_up = 300;

std::string append_when_busy(const Stream& stream) {
  hold_cycle_counter();
  Producer producer = stream.producer();
  add_fillers(producer, first_filler, warm_up, small_size);
  const std::string bytes = sample(victim_tag);
  return stepped([&] { return producer.append(bytes); }).str();
}

std::string append_three(const Stream& stream) {
  Producer producer = stream.producer();
  const std::array samples{sample(victim_tag), sample(victim_tag + 1), sample(victim_tag + 2)};
  const std::array<Payload, 3> payloads{samples[0], samples[1], samples[2]};
  return stepped([&] { return producer.append_batch(payloads); }).str();
}

std::string reserve_and_commit(const Stream& stream) {
  Producer producer = stream.producer();
  const std::string bytes = sample(victim_tag);
  const Id id = stepped([&] {
    Reservation room = producer.reserve(bytes.size());
    std::memcpy(room.bytes().data(), bytes.data(), bytes.size());
    return room.commit();
  });
  return id.str();
}

std::string erase_three(const Stream& stream) {
  const std::array ids{nth(1), nth(6), nth(7)};
  const std::vector<Deletion> outcomes =
      stepped([&] { return stream.erase(ids, RefPolicy::remove); });
  return std::to_string(std::ranges::count(outcomes, Deletion::deleted));
}

std::string set_top(const Stream& stream) try {
  stepped([&] { stream.set_top({Id{wall_ms + 5, 0}}); });
  return "set";
} catch (const Error& error) {
  return std::string{to_string(error.code())};
}

void add_large(const Stream& stream) { stream.producer().append(sample(13, large_size)); }

void add_keyed(const Stream& stream) {
  stream.producer().append_once(sample(13, wide_size), {"producer", "older key"});
}

constexpr Tag overfill = 200;

void fill_past_the_end(const Stream& stream) {
  Producer producer = stream.producer();
  add_fillers(producer, first_filler, overfill, wide_size);
}

/// Leaves free blocks that were wiped for a few slots, and a segment whose successor needs many.
void shrink_the_entries(const Stream& stream) {
  Producer producer = stream.producer();
  add_fillers(producer, first_filler, 10, wide_size);
  stream.trim({.max_len = 1});
  add_fillers(producer, first_filler + 10, 120, test::least_sample);
}

}  // namespace

std::vector<Operation> log_operations() {
  const Id far{wall_ms * 2, 7};
  const Options durable{.storage = Storage::durable};
  return {
      {.name = "append", .act = append_on_a_warm_path, .result = nth(13).str()},
      {.name = "append_when_busy",
       .act = append_when_busy,
       .result = nth(initial_samples + warm_up + 1).str()},
      {.name = "append_first", .act = appending(small_size), .result = nth(13).str()},
      {.name = "append_with_id", .act = appending(small_size, far), .result = far.str()},
      {.name = "append_batch", .act = append_three, .result = nth(15).str()},
      {.name = "append_in_place", .act = reserve_and_commit, .result = nth(13).str()},
      {.name = "append_large", .act = appending(large_size), .result = nth(13).str()},
      {.name = "append_durable",
       .options = durable,
       .act = appending(small_size),
       .result = nth(13).str()},
      {.name = "append_once",
       .act = appending_once(small_size, true),
       .result = nth(13).str(),
       .rival = appending_once(small_size, false)},
      {.name = "append_once_large",
       .act = appending_once(large_size, true),
       .result = nth(13).str(),
       .rival = appending_once(large_size, false)},
      {.name = "append_once_across_roll_over",
       .arrange = add_keyed,
       .act = appending_once(wide_size, true),
       .result = nth(14).str(),
       .rival = appending_once(wide_size, false)},
      {.name = "append_across_roll_over",
       .arrange = add_segments,
       .act = appending(wide_size),
       .result = nth(17).str()},
      {.name = "append_into_a_used_block",
       .arrange = shrink_the_entries,
       .act = appending(3000),
       .result = nth(initial_samples + 131).str()},
      {.name = "append_over_the_oldest",
       .options = {.retain = Retain::latest},
       .arrange = fill_past_the_end,
       .act = appending(wide_size),
       .result = nth(initial_samples + overfill + 1).str()},
      {.name = "append_large_over_the_oldest",
       .options = {.retain = Retain::latest},
       .arrange = fill_past_the_end,
       .act = appending(large_size),
       .result = nth(initial_samples + overfill + 1).str()},
      {.name = "set_top", .act = set_top, .result = "set"},

      {.name = "read", .act = reading(nth(2), 3), .result = "3 4 5"},
      {.name = "read_across_segments",
       .arrange = add_segments,
       .act = reading(nth(12), 2),
       .result = "13 14",
       .between = {"13"}},
      {.name = "read_large", .arrange = add_large, .act = reading(nth(12), 1), .result = "13"},
      {.name = "read_asleep",
       .act = reading(nth(12), 1),
       .result = std::to_string(rival_tag),
       .flow = Operation::Flow::sleeps,
       .between = {std::to_string(rival_tag)}},
      {.name = "range",
       .act =
           [](const Stream& s) {
             return describe(stepped([&] { return s.range(nth(3), nth(5)); }));
           },
       .result = "3 4 5"},

      {.name = "erase", .act = erase_three, .result = "3", .rival = read_as_rival},
      {.name = "trim_by_id",
       .arrange = add_segments,
       .act = trimming({.min_id = nth(15)}),
       .result = "14"},
      {.name = "trim_by_length",
       .act = trimming({.max_len = 6}),
       .result = "6",
       .rival = read_as_rival,
       .between = {"0"}},
  };
}

}  // namespace stepping
