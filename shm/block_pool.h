#pragma once

// The books of a pool of equal blocks, kept in the heap. A block is in one of four places:
//
//   clean  --take-->  in service  --retire-->  loose  --finish-->  clean
//
// or not yet reserved from the file system. Blocks travel in chains. A loose chain is held by a
// seat, whose reaper takes it over, or is parked. A pin keeps one block parked and never a chain,
// so that a handle which is idle or stopped holds little. What makes a block clean is for its user
// to say.

#include <cstdint>

#include "shm/seats.h"
#include "shm/transaction.h"

namespace shmstream::shm {

struct Block {
  enum class Use : std::uint32_t { wiping, filling };

  /// Its place in the region.
  std::uint32_t index;
  Ref<Block> next;
  // In the first block of a loose chain:
  Ref<Block> next_chain;
  SeatId holder;
  Use use;
};

/// A root record.
struct BlockPool {
  Ref<Block> clean;
  std::uint32_t clean_count;
  Ref<Block> loose;
  /// Loose chains that nobody holds.
  std::uint32_t parked;
  /// Blocks that have pages behind them.
  std::uint32_t reserved;

  /// Adds the next block, which the caller has reserved.
  void grow(Transaction& tx);
  /// A chain of `count` clean blocks, or null.
  [[nodiscard]] Ref<Block> take(Transaction& tx, std::uint32_t count);

  void loosen(Transaction& tx, Ref<Block> chain, SeatId holder, Block::Use use);
  /// Takes a chain out of service. Its first block goes to `holder`, and the others are parked.
  void retire(Transaction& tx, Ref<Block> chain, SeatId holder);
  /// Gives a loose chain to another holder. SeatId::none parks it.
  void hand_over(Transaction& tx, Ref<Block> chain, SeatId holder);
  /// Returns a loose chain, wiped, to the clean list.
  void finish(Transaction& tx, Ref<Block> chain);
  /// Joins a loose chain to the pinned block `host`, or parks it if that has been retired.
  void attach(Transaction& tx, Ref<Block> chain, Ref<Block> host);

  /// The first loose chain for which `match(ref, block)` holds, or null.
  template <class Match>
  [[nodiscard]] Ref<Block> find_loose(Transaction& tx, Match&& match) const {
    for (Ref<Block> chain = loose; chain;) {
      const Block block = tx.get(chain);
      if (match(chain, block)) return chain;
      chain = block.next_chain;
    }
    return {};
  }

  /// Calls `visit(ref, block)` for each block of a chain.
  template <class Visit>
  static void walk(Transaction& tx, Ref<Block> chain, Visit&& visit) {
    while (chain) {
      const Block block = tx.get(chain);
      visit(chain, block);
      chain = block.next;
    }
  }

 private:
  void unlist(Transaction& tx, Ref<Block> chain);
};

}  // namespace shmstream::shm
