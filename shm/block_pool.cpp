#include "shm/block_pool.h"

namespace shmstream::shm {
namespace {

/// Puts `chain` in front of `rest`, and returns the chain's length.
std::uint32_t splice(Transaction& tx, Ref<Block> chain, Ref<Block>& rest) {
  std::uint32_t length = 0;
  Ref<Block> last;
  BlockPool::walk(tx, chain, [&](Ref<Block> ref, const Block&) {
    last = ref;
    ++length;
  });
  tx.edit(last).next = std::exchange(rest, chain);
  return length;
}

}  // namespace

void BlockPool::grow(Transaction& tx) {
  clean = tx.create(Block{reserved++, clean, {}, SeatId::none, Block::Use::wiping});
  ++clean_count;
}

Ref<Block> BlockPool::take(Transaction& tx, std::uint32_t count) {
  if (clean_count < count) return {};
  const Ref<Block> chain = clean;
  Ref<Block> last = chain;
  for (std::uint32_t taken = 1; taken < count; ++taken) last = tx.get(last).next;
  clean = std::exchange(tx.edit(last).next, {});
  clean_count -= count;
  return chain;
}

void BlockPool::loosen(Transaction& tx, Ref<Block> chain, SeatId holder, Block::Use use) {
  Block& block = tx.edit(chain);
  block.next_chain = std::exchange(loose, chain);
  block.holder = holder;
  block.use = use;
}

void BlockPool::retire(Transaction& tx, Ref<Block> chain, SeatId holder) {
  loosen(tx, chain, holder, Block::Use::wiping);
  if (const Ref<Block> rest = std::exchange(tx.edit(chain).next, {})) {
    loosen(tx, rest, SeatId::none, Block::Use::wiping);
    ++parked;
  }
}

void BlockPool::hand_over(Transaction& tx, Ref<Block> chain, SeatId holder) {
  Block& block = tx.edit(chain);
  if (block.holder == SeatId::none) --parked;
  if (holder == SeatId::none) ++parked;
  block.holder = holder;
  block.use = Block::Use::wiping;
}

void BlockPool::unlist(Transaction& tx, Ref<Block> chain) {
  const Ref<Block> before =
      find_loose(tx, [&](Ref<Block>, const Block& block) { return block.next_chain == chain; });
  tx.require(before || loose == chain, "a block is missing from the pool");
  (before ? tx.edit(before).next_chain : loose) = tx.get(chain).next_chain;
}

void BlockPool::finish(Transaction& tx, Ref<Block> chain) {
  unlist(tx, chain);
  clean_count += splice(tx, chain, clean);
}

void BlockPool::attach(Transaction& tx, Ref<Block> chain, Ref<Block> host) {
  if (find_loose(tx, [&](Ref<Block> ref, const Block&) { return ref == host; }))
    return hand_over(tx, chain, SeatId::none);
  unlist(tx, chain);
  splice(tx, chain, tx.edit(host).next);
}

}  // namespace shmstream::shm
