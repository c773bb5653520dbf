#pragma once

#include <cstddef>
#include <vector>

#include "engine/log/session.h"

namespace shmstream::engine {

/// Lists `describe(tx, leaf)` for each leaf of the tree that `tree_of(tx)` gives, in key order. It
/// takes as many transactions as it needs, so that a busy tree cannot starve it. A leaf that is
/// there throughout is listed once.
template <class Item, class TreeOf, class Describe>
void collect_into(std::vector<Item>& items, Session& session, TreeOf&& tree_of,
                  Describe&& describe) {
  struct Place {
    shm::Key next = 0;
    std::size_t listed = 0;
  };
  const auto step = [&](Transaction& tx, Place& place) {
    const auto tree = tree_of(tx);
    const auto leaf = tree.ceiling(tx, place.next);
    if (!leaf) return false;
    items.resize(place.listed++);
    items.push_back(describe(tx, leaf));
    place.next = tree.key_of(tx, leaf.index) + 1;
    return place.next != 0;
  };
  items.resize(session.stepwise(Place{}, step).listed);
}

template <class Item, class TreeOf, class Describe>
std::vector<Item> collect(Session& session, TreeOf&& tree_of, Describe&& describe) {
  std::vector<Item> items;
  collect_into(items, session, tree_of, describe);
  return items;
}

}  // namespace shmstream::engine
