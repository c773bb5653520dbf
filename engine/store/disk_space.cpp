#include "engine/store/disk_space.h"

#include <algorithm>

namespace shmstream::engine {

std::uint64_t measure_disk(const Region& region, const DataDir& directory, Disk& disk,
                           std::uint64_t state_bytes) {
  const Geometry& geometry = region.geometry();
  // Room is kept for the state, and a segment is counted twice: tiny entries take more on disk.
  const std::uint64_t margin = (256 << 10) + 2 * state_bytes;
  const std::uint64_t free = disk.free_space(directory.descriptor());
  const std::uint64_t blocks =
      (free - std::min(free, margin)) / (2 * std::uint64_t{geometry.block_size});
  const auto shortage = static_cast<std::uint32_t>(
      geometry.block_count - std::min<std::uint64_t>(blocks, geometry.block_count));
  Header& header = region.header();
  if (header.checkpoint.disk_shortage.exchange(shortage, std::memory_order_seq_cst) > shortage)
    header.room.notify();
  return free;
}

}  // namespace shmstream::engine
