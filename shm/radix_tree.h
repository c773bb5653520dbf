#pragma once

// A path-compressed radix tree in the heap, from 128-bit keys to records, three bits a level.
// Leaves are the user's own records and carry their keys, so one record can be in several trees.
// It is sequential code: transactions make it concurrent.

#include <cstdint>
#include <cstring>

#include "shm/transaction.h"

namespace shmstream::shm {

__extension__ using Key = unsigned __int128;

constexpr Key make_key(std::uint64_t high, std::uint64_t low) { return Key{high} << 64U | low; }
inline constexpr Key max_key = ~Key{0};

namespace radix {

/// A record's index, with the top bit set for a leaf. Zero is the empty tree.
using Link = std::uint32_t;
using KeyOf = Key (*)(Transaction&, std::uint32_t leaf);

enum class Towards : std::int8_t { higher = 1, lower = -1 };

std::uint32_t nearest(Transaction& tx, Link root, KeyOf key_of, Key key, Towards direction);
void insert(Transaction& tx, Link& root, KeyOf key_of, std::uint32_t leaf);
void erase(Transaction& tx, Link& root, KeyOf key_of, std::uint32_t leaf);

struct Census {
  std::uint64_t leaves = 0;
  std::uint64_t nodes = 0;
};
/// Counts the tree, and checks that every key is where a search would look.
Census census(Transaction& tx, Link root, KeyOf key_of);

}  // namespace radix

/// The root of a tree, kept inside a record. Keys are unique, and a leaf's key must not change
/// while it is in the tree.
template <class Leaf, Key (Leaf::*KeyMember)() const>
class RadixTree {
 public:
  [[nodiscard]] bool empty() const { return root_ == 0; }

  /// The leaf with the lowest key at or above `key`, or null.
  [[nodiscard]] Ref<Leaf> ceiling(Transaction& tx, Key key) const {
    return {empty() ? 0 : radix::nearest(tx, root_, key_of, key, radix::Towards::higher)};
  }
  /// The leaf with the highest key at or below `key`, or null.
  [[nodiscard]] Ref<Leaf> floor(Transaction& tx, Key key) const {
    return {empty() ? 0 : radix::nearest(tx, root_, key_of, key, radix::Towards::lower)};
  }
  [[nodiscard]] Ref<Leaf> first(Transaction& tx) const { return ceiling(tx, 0); }
  [[nodiscard]] Ref<Leaf> last(Transaction& tx) const { return floor(tx, max_key); }
  [[nodiscard]] Ref<Leaf> after(Transaction& tx, Key key) const {
    return key == max_key ? Ref<Leaf>{} : ceiling(tx, key + 1);
  }
  [[nodiscard]] Ref<Leaf> find(Transaction& tx, Key key) const {
    const Ref<Leaf> leaf = ceiling(tx, key);
    return leaf && key_of(tx, leaf.index) == key ? leaf : Ref<Leaf>{};
  }

  /// Calls `visit(ref, leaf)` in key order from `from`, until it returns false. It may erase the
  /// leaf that it is given.
  template <class Visit>
  void scan(Transaction& tx, Key from, Visit&& visit) const {
    for (Ref<Leaf> ref = ceiling(tx, from); ref && !tx.doomed();) {
      const Leaf leaf = tx.get(ref);
      if (!visit(ref, leaf)) return;
      ref = after(tx, (leaf.*KeyMember)());
    }
  }

  void insert(Transaction& tx, Ref<Leaf> leaf) { radix::insert(tx, root_, key_of, leaf.index); }
  void erase(Transaction& tx, Ref<Leaf> leaf) { radix::erase(tx, root_, key_of, leaf.index); }

  [[nodiscard]] radix::Census census(Transaction& tx) const {
    return radix::census(tx, root_, key_of);
  }

  static Key key_of(Transaction& tx, std::uint32_t leaf) {
    return (tx.get(Ref<Leaf>{leaf}).*KeyMember)();
  }

 private:
  radix::Link root_ = 0;
};

}  // namespace shmstream::shm
