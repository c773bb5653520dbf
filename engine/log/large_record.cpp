#include "engine/log/large_record.h"

#include <shmstream/limits.h>

#include <algorithm>

#include "engine/log/rollover.h"
#include "engine/log/room.h"

// These exist only in a program that runs under ThreadSanitizer.
extern "C" [[gnu::weak]] void AnnotateIgnoreReadsBegin(const char* file, int line);
extern "C" [[gnu::weak]] void AnnotateIgnoreReadsEnd(const char* file, int line);

namespace shmstream::engine {
namespace {

/// A copy that may race with a writer, and is thrown away if it did.
void copy_optimistically(std::byte* to, const std::byte* from, std::size_t size) {
  if (AnnotateIgnoreReadsBegin != nullptr) AnnotateIgnoreReadsBegin("", 0);
  std::memcpy(to, from, size);
  if (AnnotateIgnoreReadsEnd != nullptr) AnnotateIgnoreReadsEnd("", 0);
}

/// Left clean beside a large record: one for its stub's segment, one to close that segment later.
constexpr std::uint32_t spare_blocks = 2;

/// A payload leaves each block's head alone: a roll-over may be looking at that of any clean block,
/// and finds out only as it commits that the block has been taken.
std::size_t payload_per_block(const Geometry& geometry) {
  return geometry.block_size - SegmentView::slots_start;
}

std::byte* payload_in(const Region& region, std::uint32_t block) {
  return region.block(block) + SegmentView::slots_start;
}

/// The words of a stub, after any Keyprint.
struct Stub {
  Stub(const SegmentView& view, std::uint32_t offset, RecordHeader header)
      : prefix(header.prefix()),
        words((header.body_size() - prefix) / 4),
        start(view.at(offset + prefix)) {}

  [[nodiscard]] std::uint32_t word(std::size_t index) const {
    return index < words ? load_bytes<std::uint32_t>(start + index * 4) : ~std::uint32_t{0};
  }

  std::uint32_t prefix;
  std::uint32_t words;
  const std::byte* start;
};

/// Blocks leave with their segment, so those of the current one can leave only once it is closed.
void close_if_large_records_take(Session& session, std::uint32_t blocks) {
  const PinScope scope(session);
  const SegmentView view = session.pin_current();
  shm::Deadline at_once({});
  const bool crowded = session.transact([&](Transaction& tx) {
    std::uint32_t found = 0;
    for (Ref<shm::Block> next = tx.get(view.segment().block).next; next && found < blocks;
         next = tx.get(next).next)
      ++found;
    return found == blocks;
  });
  if (crowded) roll_over(session, view, {}, at_once);
}

}  // namespace

std::uint32_t max_run_bytes(const Geometry& geometry) { return geometry.block_size / 4 * 3; }

std::uint64_t max_entry_size(const Geometry& geometry) {
  const std::uint64_t blocks = std::min<std::uint64_t>(
      geometry.block_count - 2 * spare_blocks - Session::anchor_seats, geometry.block_size / 8);
  return std::min<std::uint64_t>(blocks * payload_per_block(geometry), limits::entry_size);
}

bool scatter(Session& session, const Encoded& payload, shm::Deadline& deadline,
             std::vector<std::uint32_t>& stub) {
  const Region& region = session.region();
  const std::size_t share = payload_per_block(region.geometry());
  const auto count = static_cast<std::uint32_t>(shm::round_up(payload.size(), share) / share);
  const auto take = [&](Transaction& tx) {
    if (!has_room(tx, region, count + spare_blocks)) return false;
    shm::BlockPool& pool = tx.edit(pool_root);
    const Ref<shm::Block> chain = pool.take(tx, count);
    stub.assign(1, static_cast<std::uint32_t>(payload.size()));
    shm::BlockPool::walk(
        tx, chain, [&](Ref<shm::Block>, const shm::Block& block) { stub.push_back(block.index); });
    pool.loosen(tx, chain, session.seat_id(), shm::Block::Use::filling);
    return true;
  };
  session.note_change();
  // Letting blocks go early has the same few come round again, while they are still in the cache.
  constexpr std::uint32_t blocks_per_segment = 16;
  close_if_large_records_take(session, blocks_per_segment);
  while (!session.transact(take)) {
    if (session.read(pool_root).clean_count < count + spare_blocks && make_room(session)) continue;
    close_if_large_records_take(session, 1);
    if (!await_room(session, count + spare_blocks, deadline)) return false;
  }
  region.header().checkpoint.large_blocks_taken.fetch_add(count, std::memory_order_seq_cst);

  std::size_t done = 0;
  payload.emit([&](const char* from, std::size_t size) {
    while (size != 0) {
      const std::size_t piece = std::min(size, share - done % share);
      std::memcpy(payload_in(region, stub[1 + done / share]) + done % share, from, piece);
      from += piece;
      size -= piece;
      done += piece;
    }
  });
  return true;
}

const std::byte* gather(const Session& session, const SegmentView& view, std::uint32_t offset,
                        RecordHeader& header, Loan& loan) {
  const Region& region = session.region();
  const Stub stub(view, offset, header);
  const std::uint32_t size = stub.word(0);
  if (size > max_entry_size(region.geometry())) region.damaged("a large record has a wrong size");
  std::byte* body = loan.allocate(stub.prefix + size);
  std::memcpy(body, view.at(offset), stub.prefix);
  const std::size_t share = payload_per_block(region.geometry());
  for (std::size_t done = 0; done < size; done += share) {
    copy_optimistically(body + stub.prefix + done, payload_in(region, stub.word(1 + done / share)),
                        std::min<std::size_t>(size - done, share));
  }
  std::atomic_thread_fence(std::memory_order_acquire);
  if (!session.glance().resident(view.segment())) return nullptr;
  header.bits =
      (header.bits & (RecordHeader::has_fields | RecordHeader::keyed)) | (stub.prefix + size);
  return body;
}

std::optional<std::uint32_t> first_block_of(const SegmentView& view, std::uint32_t offset) {
  const RecordHeader header = view.record(offset);
  if (!header.is(RecordHeader::large)) return std::nullopt;
  return Stub(view, offset, header).word(1);
}

}  // namespace shmstream::engine
