#include "shm/radix_tree.h"

#include <algorithm>
#include <array>
#include <bit>

namespace shmstream::shm::radix {
namespace {

constexpr Link leaf_bit = Link{1} << 31U;
constexpr int digit_bits = 3;
constexpr int fan_out = 1 << digit_bits;
constexpr int key_bits = 128;
constexpr std::string_view broken_tree = "a radix tree is out of order";

bool is_leaf(Link link) { return (link & leaf_bit) != 0; }

/// Has two children or more.
struct Node {
  /// The bits that all its keys share, then zeros, then a one at the place of the digit it tests.
  std::uint64_t prefix_high;
  std::uint64_t prefix_low;
  std::array<Link, fan_out> children;

  [[nodiscard]] Key prefix() const { return make_key(prefix_high, prefix_low); }
  [[nodiscard]] int shift() const {
    return prefix_low != 0 ? std::countr_zero(prefix_low)
                           : 64 + std::countr_zero(prefix_high | std::uint64_t{1} << 63U);
  }
  [[nodiscard]] bool covers(Key key) const { return (key ^ prefix()) >> shift() < fan_out; }
  [[nodiscard]] int digit(Key key) const {
    return static_cast<int>(key >> shift()) & (fan_out - 1);
  }
};

/// The node at which two different keys part, with no children yet.
Node fork_of(Key a, Key b) {
  const Key difference = a ^ b;
  const auto high = static_cast<std::uint64_t>(difference >> 64U);
  const auto low = static_cast<std::uint64_t>(difference) | 1U;
  const int top_bit = high != 0 ? 127 - std::countl_zero(high) : 63 - std::countl_zero(low);
  const int shift = top_bit / digit_bits * digit_bits;
  const Key prefix = ((a >> shift & ~Key{fan_out - 1}) | 1U) << shift;
  return {static_cast<std::uint64_t>(prefix >> 64U), static_cast<std::uint64_t>(prefix), {}};
}

/// Reads a node below one that tests the digit at `above`. The check bounds every descent.
Node descend(Transaction& tx, Link link, int above) {
  const Node node = tx.get(Ref<Node>{link});
  tx.require(node.shift() < above, broken_tree);
  return node;
}

struct Search {
  Transaction& tx;
  KeyOf key_of;
  Key key;
  Towards direction;

  [[nodiscard]] bool beyond(Key other) const {
    return direction == Towards::higher ? other >= key : other <= key;
  }

  [[nodiscard]] std::uint32_t from(Link link, int above) const {
    if (is_leaf(link)) return beyond(key_of(tx, link ^ leaf_bit)) ? link ^ leaf_bit : 0;
    const Node node = descend(tx, link, above);
    int digit = node.digit(key);
    if (!node.covers(key)) {
      if (!beyond(node.prefix())) return 0;
      digit = direction == Towards::higher ? 0 : fan_out - 1;
    }
    for (; digit >= 0 && digit < fan_out; digit += static_cast<int>(direction)) {
      if (node.children[digit] == 0) continue;
      if (const std::uint32_t leaf = from(node.children[digit], node.shift())) return leaf;
    }
    return 0;
  }
};

/// Where a link is kept: in the root, or in a node.
struct Place {
  Ref<Node> node;
  int digit = 0;

  void set(Transaction& tx, Link& root, Link link) const {
    (node ? tx.edit(node).children[digit] : root) = link;
  }
};

/// Counts the subtree and returns one of its keys.
Key count(Transaction& tx, Link link, KeyOf key_of, int above, Census& census) {
  if (is_leaf(link)) {
    ++census.leaves;
    return key_of(tx, link ^ leaf_bit);
  }
  ++census.nodes;
  const Node node = descend(tx, link, above);
  tx.require(std::ranges::count(node.children, Link{0}) <= fan_out - 2, broken_tree);
  for (int digit = 0; digit < fan_out; ++digit) {
    if (node.children[digit] == 0) continue;
    const Key key = count(tx, node.children[digit], key_of, node.shift(), census);
    tx.require(node.covers(key) && node.digit(key) == digit, broken_tree);
  }
  return node.prefix();
}

}  // namespace

std::uint32_t nearest(Transaction& tx, Link root, KeyOf key_of, Key key, Towards direction) {
  return Search{tx, key_of, key, direction}.from(root, key_bits);
}

void insert(Transaction& tx, Link& root, KeyOf key_of, std::uint32_t leaf) {
  const Key key = key_of(tx, leaf);
  Place place;
  int above = key_bits;
  for (Link link = root; link != 0 && !tx.doomed();) {
    Key other = 0;
    if (is_leaf(link)) {
      other = key_of(tx, link ^ leaf_bit);
      tx.require(other != key, "a radix tree has one key twice");
    } else if (const Node node = descend(tx, link, above); node.covers(key)) {
      place = {Ref<Node>{link}, node.digit(key)};
      link = node.children[place.digit];
      above = node.shift();
      continue;
    } else {
      other = node.prefix();
    }
    Node fork = fork_of(key, other);
    fork.children[fork.digit(key)] = leaf | leaf_bit;
    fork.children[fork.digit(other)] = link;
    place.set(tx, root, tx.create(fork).index);
    return;
  }
  place.set(tx, root, leaf | leaf_bit);
}

void erase(Transaction& tx, Link& root, KeyOf key_of, std::uint32_t leaf) {
  const Key key = key_of(tx, leaf);
  Place place;
  Place parent;
  Link link = root;
  for (int above = key_bits; link != 0 && !is_leaf(link) && !tx.doomed();) {
    const Node node = descend(tx, link, above);
    parent = std::exchange(place, {Ref<Node>{link}, node.digit(key)});
    link = node.children[place.digit];
    above = node.shift();
  }
  tx.require(link == (leaf | leaf_bit), "a radix tree has lost a key");
  if (tx.doomed()) return;
  place.set(tx, root, 0);
  if (!place.node) return;
  const auto& children = tx.edit(place.node).children;
  if (std::ranges::count(children, Link{0}) == fan_out - 1) {
    parent.set(tx, root, std::ranges::max(children));
    tx.destroy(place.node);
  }
}

Census census(Transaction& tx, Link root, KeyOf key_of) {
  Census result;
  if (root != 0) count(tx, root, key_of, key_bits, result);
  return result;
}

}  // namespace shmstream::shm::radix
