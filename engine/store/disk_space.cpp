#include "engine/store/disk_space.h"

#include <algorithm>

#include "engine/log/trim.h"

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

std::uint64_t file_size_limit(const StoredLimits& limits, std::uint64_t free_bytes) {
  constexpr std::uint64_t largest_file = 64 << 20;
  const std::uint64_t room =
      limits.max_bytes == 0 ? free_bytes : std::min(limits.max_bytes, free_bytes);
  return std::clamp<std::uint64_t>(room / 8, 4096, largest_file);
}

bool mostly_trimmed(const FileSpan& span, Position head) {
  return span.bytes >= (256U << 10U) && distance(span.first, head) >= (span.end - span.first) / 2;
}

void trim_by_files(Session& session) {
  const Region& region = session.region();
  // The newest file stays, unless it is consumed and the disk has no room for more.
  const bool cramped =
      region.header().checkpoint.disk_shortage.load(std::memory_order_relaxed) + 2 >=
      region.geometry().block_count;
  trim_head_to(session, [&](Transaction& tx) {
    const Files files = tx.get(files_root);
    const std::uint64_t max_bytes = tx.get(limits_root).max_bytes;
    const Position consumed =
        region.retain() == Retain::consumed ? session.host().consumed_to(tx, {}) : Position{};
    const Position mark = tx.get(mark_root).position;
    std::uint64_t bytes = files.bytes;
    Position end{};
    files.by_position.scan(tx, 0, [&](Ref<FileSpan>, const FileSpan& span) {
      const bool done = span.end <= consumed;
      const bool excess = max_bytes != 0 && bytes > max_bytes;
      if (span.end == mark ? !(done && cramped) : !(done || excess)) return false;
      bytes -= span.bytes;
      end = span.end;
      return true;
    });
    return end;
  });
}

std::vector<std::string> list_garbage(const DataDir& directory, const std::vector<FileSpan>& kept,
                                      FileKey open_from, std::uint32_t epoch) {
  const Listing listing = directory.list();
  std::vector<std::string> names;
  for (const FileKey file : listing.logs) {
    if (file < open_from && !std::ranges::binary_search(kept, file, {}, &FileSpan::file)) {
      names.push_back(file.name());
    }
  }
  for (const std::uint32_t state : listing.states) {
    if (state < epoch) names.push_back(state_name(state));
  }
  for (const Listing::Draft& draft : listing.drafts) {
    if (draft.epoch != 0 && draft.epoch < epoch) names.push_back(draft.name);
  }
  return names;
}

}  // namespace shmstream::engine
