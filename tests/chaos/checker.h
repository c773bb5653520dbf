#pragma once

// Judges the histories of a finished round. Each check throws at the first broken promise.

#include <cstdint>
#include <vector>

#include "tests/chaos/plan.h"

namespace chaos {

/// The stream's one order, put together from all that was acknowledged or seen.
class Order {
 public:
  struct Item {
    Id id;
    Tag tag;
    bool erased;
  };

  /// Checks that the histories agree with each other, and with the count of entries added.
  Order(const Board& board, std::uint64_t entries_added);

  [[nodiscard]] const std::vector<Item>& items() const { return items_; }
  /// How many items have IDs up to `id`.
  [[nodiscard]] std::size_t rank(Id id) const;
  /// How many of the items from `first` up to `end` the janitor may have deleted.
  [[nodiscard]] std::size_t erased(std::size_t first, std::size_t end) const;
  /// Entries whose producer died before it learnt their IDs, and that were dropped unseen.
  [[nodiscard]] std::uint64_t unseen() const { return unseen_; }

 private:
  void check_producers(const Board& board) const;

  std::vector<Item> items_;
  std::uint64_t unseen_ = 0;
};

/// A reader sees the order, with nothing left out but the gaps that it is told of.
void check_reader(const Order& order, const Role& role, const History& history);

/// A group gets each entry, gets it again only for a cause, and accounts for all in the end.
/// `letters` are the IDs of its dead letters' origins.
void check_group(const Order& order, const Plan& plan, const Board& board, const GroupPlan& group,
                 const shmstream::GroupInfo& info, std::vector<Id> letters);

}  // namespace chaos
