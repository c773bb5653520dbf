// Deliveries, their settling, and changes to groups and their members.

#include <fmt/core.h>

#include "tests/stepping/operation.h"

namespace stepping {
namespace {

constexpr ConsumerOptions victim_options{.wait = Wait::sleep, .on_gap = OnGap::report};

Consumer join(const Stream& stream) {
  return stream.group(group_name).consumer("victim", victim_options);
}

std::string read_three(const Stream& stream) {
  Consumer consumer = join(stream);
  return describe(stepped([&] { return consumer.try_read(3); }));
}

/// With four peers it sleeps in its group's own queue.
std::string read_asleep_in_a_team(const Stream& stream) {
  std::vector<Consumer> peers;
  for (const char* name : {"a", "b", "c", "d"}) {
    peers.push_back(stream.group(group_name).consumer(name));
  }
  Consumer consumer = join(stream);
  return describe(stepped([&] { return consumer.read(1); }));
}

void leave_nothing_new(const Stream& stream) {
  (void)stream.group(group_name).read_new("earlier", initial_samples, true);
}

/// Reads the next `count` entries, and then has `settle(batch)` stepped.
template <class Settle>
Action settling(std::size_t count, Settle settle) {
  return [=](const Stream& stream) {
    Consumer consumer = join(stream);
    Batch batch = consumer.read({count, count, {}});
    return std::to_string(stepped([&] { return settle(batch); }));
  };
}

/// Has `call(group)` stepped.
template <class Call>
Action on_group(Call call) {
  return [=](const Stream& stream) {
    const Group group = stream.group(group_name);
    return stepped([&] { return call(group); });
  };
}

constexpr std::array middle_rows{nth(2), nth(3)};

std::string claim_as(const Group& group, std::string_view name) {
  return describe(group.claim(name, middle_rows));
}

std::string ack_middle_rows(const Stream& stream) {
  return std::to_string(stream.group(group_name).ack(middle_rows));
}

std::string reconfigure(const Group& group) {
  group.configure({.max_deliveries = 7});
  return "";
}

std::string join_stepped(const Stream& stream) {
  const Group group = stream.group(group_name);
  return stepped([&] { return group.consumer("earlier", victim_options); }).name();
}

std::string close_with_rows(const Stream& stream) {
  std::optional<Consumer> consumer = join(stream);
  std::string held = describe(consumer->try_read(3));
  stepped([&] { consumer.reset(); });
  return held;
}

std::string take_over(const Stream& stream) {
  const Group group = stream.group(group_name);
  std::optional<Consumer> heir;
  return describe(
      stepped([&] { return heir.emplace(group.consumer("heir", victim_options)).try_read(3); }));
}

void nack_middle_rows(const Stream& stream) { stream.group(group_name).nack(middle_rows); }

void leave_only_the_last_unacked(const Stream& stream) {
  add_segments(stream);
  const Group group = stream.group(group_name);
  const std::array first_rows{nth(1), nth(2), nth(3), nth(4)};
  group.ack(first_rows);
  (void)group.read_new("earlier", 8, true);
}

Action destroying(std::string_view name) {
  return [=](const Stream& stream) {
    return std::to_string(stepped([&] { return stream.destroy_group(name); }));
  };
}

/// The victim's name has the sample 5 pending, with no delivery left.
void use_up_deliveries(const Stream& stream) {
  const Group group = stream.group(group_name);
  (void)group.read_new("victim", 1);
  const Id id = nth(5);
  (void)group.claim("victim", {&id, 1}, {.deliveries = GroupSettings{}.max_deliveries});
}

}  // namespace

std::vector<Operation> group_operations() {
  const auto ack = [](Batch& batch) { return batch.ack(); };
  return {
      {.name = "join", .act = join_stepped, .result = "earlier", .rival = read_as_rival},
      {.name = "group_read", .act = read_three, .result = "5 6 7", .rival = read_as_rival},
      {.name = "group_read_asleep_in_a_team",
       .arrange = leave_nothing_new,
       .act = read_asleep_in_a_team,
       .result = std::to_string(rival_tag),
       .flow = Operation::Flow::sleeps},
      {.name = "group_read_by_name",
       .act = on_group([](const Group& group) { return describe(group.read_new("earlier", 3)); }),
       .result = "5 6 7",
       .rival = read_as_rival},
      {.name = "redeliver",
       .arrange = nack_middle_rows,
       .act = read_three,
       .result = "2*2 3*2",
       .rival = read_as_rival,
       .between = {"deleted*2 deleted*2", "2*2 deleted*2"}},
      {.name = "ack", .act = settling(3, ack), .result = "3", .rival = read_as_rival},
      {.name = "ack_and_recycle",
       .options = {.retain = Retain::consumed},
       .arrange = leave_only_the_last_unacked,
       .act = settling(3, ack),
       .result = "3",
       .stepwise = true},
      {.name = "nack",
       .act = settling(3, [](Batch& batch) { return batch.nack(); }),
       .result = "3",
       .rival = read_as_rival},
      {.name = "claim",
       .act = on_group([](const Group& group) { return claim_as(group, "victim"); }),
       .result = "2*2 3*2",
       .rival = [](const Stream& stream) { return claim_as(stream.group(group_name), "rival"); },
       .between = {"", "2*2"}},
      {.name = "auto_claim",
       .act = on_group([](const Group& group) {
         return describe(group.auto_claim("victim", {}, nth(3), 2).entries);
       }),
       .result = "3*2 4*2",
       .rival = ack_middle_rows,
       .between = {"", "3*2"}},
      {.name = "dead_letter",
       .arrange = use_up_deliveries,
       .act = read_three,
       .result = "6 7 8",
       .rival = read_as_rival,
       .stepwise = true},
      {.name = "close", .act = close_with_rows, .result = "5 6 7", .rival = read_as_rival},
      {.name = "take_over_from_the_dead",
       .casualty = read_three,
       .act = take_over,
       .result = "5*2 6*2 7*2",
       .rival = read_as_rival,
       .stepwise = true,
       .between = {"nobody*1", "deleted*2 deleted*2 deleted*2", "5*2 deleted*2 deleted*2",
                   "5*2 6*2 deleted*2"}},
      {.name = "help_a_dead_committer",
       .casualty = settling(3, ack),
       .act = on_group([](const Group& group) { return std::to_string(group.ack(middle_rows)); }),
       .result = "2",
       .rival = read_as_rival},
      // The region has six journals. The dead may take them all, and the stopped all but one.
      {.name = "commit_in_a_crowd",
       .act = on_group(reconfigure),
       .result = "",
       .deaths = 7,
       .stops = 5},
      {.name = "set_id",
       .act = on_group([](const Group& group) { return group.seek(From::after(nth(10))), ""; }),
       .result = "",
       .rival = read_as_rival},
      {.name = "create_group",
       .act =
           [](const Stream& stream) { return stepped([&] { return stream.group("new"); }).name(); },
       .result = "new",
       .rival =
           [](const Stream& stream) { return describe(stream.group("new").read_new("rival", 2)); }},
      {.name = "destroy_group", .act = destroying(group_name), .result = "1"},
  };
}

}  // namespace stepping
