#include "tests/chaos/checker.h"

#include <algorithm>
#include <unordered_map>

namespace chaos {
namespace {

struct Attempt {
  Clock::time_point begun;
  Clock::time_point acknowledged = Clock::time_point::max();
  bool refused = false;
  bool landed = false;
};

using Attempts = std::unordered_map<Tag, Attempt>;

Attempts list_attempts(const Board& board) {
  Attempts attempts;
  for (const History& history : board.histories) {
    for (const Event& event : history.events()) {
      if (event.kind > Event::Kind::refused) continue;
      for (Tag tag = event.tag; tag != event.tag + event.count; ++tag) {
        Attempt& attempt = attempts.try_emplace(tag, Attempt{event.at}).first->second;
        attempt.refused = event.kind == Event::Kind::refused;
        if (event.kind == Event::Kind::appended) {
          attempt.acknowledged = std::min(attempt.acknowledged, event.at);
        }
      }
    }
  }
  return attempts;
}

void check_atomicity(const History& history, Attempts& attempts) {
  for (const Event& event : history.events()) {
    if (event.kind != Event::Kind::appending && event.kind != Event::Kind::appending_some) continue;
    for (Tag tag = event.tag + 1; tag != event.tag + event.count; ++tag) {
      const bool before = attempts[tag - 1].landed;
      if (attempts[tag].landed ? !before : before && event.kind == Event::Kind::appending) {
        violation("the batch from sample {:x} landed in part", event.tag);
      }
    }
  }
}

}  // namespace

Order::Order(const Board& board, std::uint64_t entries_added) {
  std::vector<Id> erased_ids;
  for (const History& history : board.histories) {
    for (const Event& event : history.events()) {
      const bool names = event.kind == Event::Kind::appended || event.kind == Event::Kind::received;
      if (names && event.tag != 0) items_.push_back({event.id, event.tag, false});
      if (event.kind == Event::Kind::erasing) erased_ids.push_back(event.id);
    }
  }
  std::ranges::sort(items_, {}, &Item::id);
  const auto same = [](const Item& a, const Item& b) {
    if (a.id == b.id && a.tag != b.tag) {
      violation("the ID {} names both sample {:x} and sample {:x}", a.id.str(), a.tag, b.tag);
    }
    return a.id == b.id;
  };
  items_.erase(std::unique(items_.begin(), items_.end(), same), items_.end());
  for (const Id id : erased_ids) items_[rank(id) - 1].erased = true;
  if (items_.size() > entries_added) {
    violation("{} entries were acknowledged or seen, but the stream counts {}", items_.size(),
              entries_added);
  }
  unseen_ = entries_added - items_.size();
  check_producers(board);
}

void Order::check_producers(const Board& board) const {
  Attempts attempts = list_attempts(board);
  std::unordered_map<Tag, Tag> latest_of_producer;
  Clock::time_point latest_begun;
  for (const Item& item : items_) {
    const auto found = attempts.find(item.tag);
    if (found == attempts.end() || found->second.refused) {
      violation("{} is sample {:x}, which was refused or never sent", item.id.str(), item.tag);
    }
    if (std::exchange(latest_of_producer[item.tag >> 32U], item.tag) >= item.tag) {
      violation("sample {:x} is doubled or out of order at {}", item.tag, item.id.str());
    }
    if (found->second.acknowledged < latest_begun) {
      violation("{} was acknowledged before an earlier entry was sent", item.id.str());
    }
    latest_begun = std::max(latest_begun, found->second.begun);
    found->second.landed = true;
  }
  const auto in_doubt = static_cast<std::uint64_t>(std::ranges::count_if(
      attempts, [](const auto& pair) { return !pair.second.landed && !pair.second.refused; }));
  if (unseen_ > in_doubt) {
    violation("{} entries were never seen, but only {} were in doubt", unseen_, in_doubt);
  }
  if (unseen_ != 0) return;
  for (const History& history : board.histories) check_atomicity(history, attempts);
}

std::size_t Order::rank(Id id) const {
  return std::ranges::upper_bound(items_, id, {}, &Item::id) - items_.begin();
}

std::size_t Order::erased(std::size_t first, std::size_t end) const {
  return std::ranges::count_if(std::span{items_}.subspan(first, end - first), &Item::erased);
}

void check_reader(const Order& order, const Role& role, const History& history) {
  // Its place is unknown until it has read something, if it began among trimmed entries.
  bool placed = false;
  std::size_t next = 0;
  std::uint64_t missed = 0;
  const auto pass_to = [&](std::size_t index, const std::string& where) {
    if (index < next) violation("{} went back to {}", role.name, where);
    const std::size_t passed = index - next;
    if (placed &&
        (missed + order.erased(next, index) < passed || missed > passed + order.unseen())) {
      violation("{} passed {} entries before {}, and was told of {}", role.name, passed, where,
                missed);
    }
    placed = true;
    next = index + 1;
    missed = 0;
  };
  for (const Event& event : history.events()) {
    if (event.kind == Event::Kind::started) {
      placed = event.count != 0;
      next = order.rank(event.id);
      missed = 0;
    }
    if (event.kind == Event::Kind::missed) missed += event.count;
    if (event.kind == Event::Kind::received) pass_to(order.rank(event.id) - 1, event.id.str());
    if (event.kind == Event::Kind::drained) pass_to(order.items().size(), "the end");
  }
}

}  // namespace chaos
