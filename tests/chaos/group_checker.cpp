#include <algorithm>
#include <tuple>

#include "tests/chaos/checker.h"

namespace chaos {
namespace {

constexpr Clock::time_point never = Clock::time_point::max();

struct Delivery {
  Id id;
  std::uint32_t number;
  /// It was made between these two times.
  Clock::time_point asked;
  Clock::time_point got;
  /// When its holder nacked it, closed or died.
  Clock::time_point given_up = never;
  bool maybe_acked = false;
  bool surely_acked = false;
};

/// What the members of one group recorded.
struct GroupHistory {
  std::vector<Delivery> deliveries;
  /// For each read that a death cut out of the record, when its entries could next be delivered.
  std::vector<Clock::time_point> lost_reads;
  std::uint64_t acked = 0;
  /// Entries in the acks that a death cut short.
  std::uint64_t acks_in_doubt = 0;
  std::uint64_t missed = 0;

  void add(const History& history, const GroupPlan& group);
};

void GroupHistory::add(const History& history, const GroupPlan& group) {
  const shmstream::Millis lease = group.settings.redeliver_after;
  using Kind = Event::Kind;
  std::size_t first = deliveries.size();
  Clock::time_point asked;
  Kind previous = Kind::closing;
  for (const Event& event : history.events()) {
    const std::span<Delivery> held = std::span{deliveries}.subspan(first);
    for (Delivery& delivery : event.kind == Kind::received ? held.first(0) : held) {
      if (event.kind == Kind::nacking || event.kind == Kind::closing || event.kind == Kind::died) {
        delivery.given_up = std::min(delivery.given_up, event.at);
      }
      delivery.maybe_acked |= event.kind == Kind::acking;
      delivery.surely_acked |= event.kind == Kind::acked && event.count == held.size();
    }
    if (event.kind == Kind::acked) {
      if (!group.no_ack && lease.count() == 0 && event.count != held.size()) {
        violation("a live consumer lost some of its batch from {}", held.front().id.str());
      }
      acked += event.count;
    }
    if (event.kind == Kind::missed) missed += event.count;
    if (event.kind == Kind::died && previous == Kind::acking) acks_in_doubt += held.size();
    if (event.kind == Kind::died && previous >= Kind::reading && previous <= Kind::missed) {
      lost_reads.push_back(lease.count() == 0 ? event.at : std::min(event.at, asked + lease));
    }
    if (event.kind == Kind::reading) asked = event.at;
    if (event.kind == Kind::reading || event.kind == Kind::died) first = deliveries.size();
    if (event.kind == Kind::received) {
      deliveries.push_back({event.id, event.count, asked, event.at});
    }
    previous = event.kind;
  }
}

/// `before` is the entry's previous delivery on record, or null.
void check_cause(const GroupPlan& group, const GroupHistory& seen, const Delivery* before,
                 const Delivery& delivery) {
  const auto fail = [&](std::string_view what) {
    violation("delivery {} of {} to the group {} {}", delivery.number, delivery.id.str(),
              group.name, what);
  };
  if (before != nullptr) {
    const shmstream::Millis lease = group.settings.redeliver_after;
    if (before->number == delivery.number) fail("was made twice");
    if (before->surely_acked) fail("came after an ack");
    if (before->given_up > delivery.got &&
        (lease.count() == 0 || before->asked + lease > delivery.got)) {
      fail("had no cause");
    }
  }
  if (delivery.number != (before != nullptr ? before->number : 0) + 1 &&
      std::ranges::none_of(seen.lost_reads, [&](auto at) { return at <= delivery.got; })) {
    fail("skipped a number");
  }
  const std::uint32_t most = group.no_ack ? 1 : group.settings.max_deliveries;
  if (most != 0 && delivery.number > most) fail("was one too many");
}

}  // namespace

void check_group(const Order& order, const Plan& plan, const Board& board, const GroupPlan& group,
                 const shmstream::GroupInfo& info, std::vector<Id> letters) {
  GroupHistory seen;
  for (std::size_t index = 0; index < roles.size(); ++index) {
    if (roles[index].group != &group) continue;
    seen.add(board.histories[index], group);
  }
  std::ranges::sort(seen.deliveries, {},
                    [](const Delivery& d) { return std::tie(d.id, d.number); });
  std::ranges::sort(letters);
  if (std::ranges::adjacent_find(letters) != letters.end()) violation("a dead letter was doubled");

  std::vector<Id> settled = letters;
  const Delivery* before = nullptr;
  for (const Delivery& delivery : seen.deliveries) {
    check_cause(group, seen, before != nullptr && before->id == delivery.id ? before : nullptr,
                delivery);
    if (delivery.surely_acked && std::ranges::binary_search(letters, delivery.id)) {
      violation("{} was both acked and dead-lettered", delivery.id.str());
    }
    if (delivery.maybe_acked || group.no_ack) settled.push_back(delivery.id);
    before = &delivery;
  }
  std::ranges::sort(settled);

  const auto unsettled =
      static_cast<std::uint64_t>(std::ranges::count_if(order.items(), [&](const Order::Item& item) {
        return !item.erased && !std::ranges::binary_search(settled, item.id);
      }));
  const std::uint64_t erased = order.erased(0, order.items().size());
  const std::uint64_t added = order.items().size() + order.unseen();
  const std::uint64_t sure =
      (group.no_ack ? seen.deliveries.size() : seen.acked) + info.missed + info.dead_lettered;
  const std::uint64_t dropped = group.no_ack ? seen.lost_reads.size() * most_per_read : 0;
  const auto require = [&](bool holds, std::string_view what) {
    if (holds) return;
    violation(
        "the group {} {}: of {} entries, {} were deleted, {} acked, {} in doubt, {} missed ({} "
        "reported), {} dead-lettered ({} arrived) and {} never settled",
        group.name, what, added, erased, seen.acked, seen.acks_in_doubt + dropped, info.missed,
        seen.missed, info.dead_lettered, letters.size(), unsettled);
  };
  require(info.pending == 0 && info.lag == 0, "did not drain");
  require(plan.options.retain == shmstream::Retain::latest || info.missed <= erased,
          "was overtaken");
  require(unsettled <= info.missed + dropped, "lost entries");
  require(sure <= added && added <= sure + seen.acks_in_doubt + dropped + erased, "miscounted");
  require(seen.missed == info.missed || (seen.missed < info.missed && !seen.lost_reads.empty()),
          "was not told of its gaps");
  // A move that a kill cuts short is not counted if the entry is dropped before it is repeated.
  require(info.dead_lettered <= letters.size() + info.missed + erased &&
              letters.size() <= info.dead_lettered + info.missed + erased,
          "miscounted its dead letters");
}

}  // namespace chaos
