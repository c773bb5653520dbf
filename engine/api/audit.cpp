#include "engine/api/audit.h"

#include <vector>

#include "engine/group/group_info.h"
#include "engine/log/dedup.h"
#include "engine/store/files.h"

namespace shmstream::engine {
namespace {

// Each of these returns how many records its structures take up.

std::uint64_t audit_blocks(Transaction& tx, const Region& region) {
  const shm::BlockPool pool = tx.get(pool_root);
  tx.require(pool.reserved <= region.geometry().block_count, "its pool is larger than it is");
  std::vector<bool> seen(pool.reserved);
  std::uint32_t blocks = 0;
  const auto count = [&](Ref<shm::Block> chain) {
    shm::BlockPool::walk(tx, chain, [&](Ref<shm::Block>, const shm::Block& block) {
      const bool fresh = block.index < seen.size() && !seen[block.index];
      tx.require(fresh, "a block is in two places");
      if (fresh) seen[block.index] = true;
      ++blocks;
    });
  };
  count(pool.clean);
  tx.require(blocks == pool.clean_count, "it has lost count of its clean blocks");
  std::uint32_t parked = 0;
  for (Ref<shm::Block> chain = pool.loose; chain; chain = tx.get(chain).next_chain) {
    count(chain);
    parked += tx.get(chain).holder == shm::SeatId::none ? 1 : 0;
  }
  const SegmentTable segments(tx, region);
  for (std::uint64_t number = segments.oldest(); number <= segments.newest(); ++number)
    count(segments.at(number).block);
  tx.require(blocks == pool.reserved && parked == pool.parked, "a block has been lost");
  return blocks;
}

std::uint64_t audit_log(Transaction& tx, const Region& region) {
  const Log log = tx.get(log_root);
  const Bounds bounds = tx.get(bounds_root);
  const SegmentTable segments(tx, region);
  segments.audit();

  Position above = bounds.head;
  std::uint64_t deleted = 0;
  log.tombstones.scan(tx, 0, [&](Ref<Tombstone>, const Tombstone& grave) {
    tx.require(above < grave.begin && grave.begin < grave.end && grave.end <= bounds.deleted_end,
               "its deletions overlap");
    deleted += grave.end - grave.begin;
    above = grave.end;
    return true;
  });
  tx.require(deleted == bounds.deleted && bounds.trimmed_to <= bounds.head,
             "it has lost count of its deletions");

  const shm::radix::Census graves = log.tombstones.census(tx);
  return segments.census().nodes + graves.leaves + graves.nodes;
}

std::uint64_t audit_files(Transaction& tx) {
  const Files files = tx.get(files_root);
  const Mark mark = tx.get(mark_root);
  std::optional<Position> end;
  files.by_position.scan(tx, 0, [&](Ref<FileSpan>, const FileSpan& span) {
    tx.require(end.value_or(span.first) == span.first, "its index of files has a hole");
    end = span.end;
    return true;
  });
  const shm::radix::Census spans = files.by_position.census(tx);
  tx.require(end.value_or(mark.position) == mark.position && spans.leaves == files.count,
             "its files do not reach the durable mark");
  return spans.leaves + spans.nodes + files.by_id.census(tx).nodes +
         (mark.error ? tx.get(mark.error).records() : 0);
}

}  // namespace

void audit_region(Session& session) {
  constexpr int most_attempts = 100;
  const Region& region = session.region();
  int attempts = 0;
  session.transact([&](Transaction& tx) {
    if (++attempts > most_attempts) {
      region.fail(Errc::busy,
                  "its state is too large and changes too fast to be checked; pause its consumers");
    }
    const std::uint64_t reachable = audit_blocks(tx, region) + audit_log(tx, region) +
                                    audit_files(tx) + audit_keys(tx) + audit_groups(tx, region);
    tx.require(reachable == tx.records_used(), "some of its records have been lost");
  });
}

}  // namespace shmstream::engine
