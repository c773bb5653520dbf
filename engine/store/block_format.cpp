#include "engine/store/block_format.h"

#include <xxhash.h>
// Where the library has this header, it picks the processor's widest vectors.
#if defined(__x86_64__) && __has_include(<xxh_x86dispatch.h>)
#include <xxh_x86dispatch.h>
#endif

#include "engine/store/data_dir.h"

namespace shmstream::engine {
namespace {

constexpr std::size_t run_header_size = sizeof(Id) + sizeof(std::uint32_t);

/// Takes the first record off `body`, with those after it that are alike. Returns how many.
std::uint32_t decode_series(std::span<const std::byte>& body, Id id, Position position,
                            std::uint32_t most, SeriesList& list) {
  if (body.size() < RecordHeader::bytes) return 0;
  const auto record = load_bytes<RecordHeader>(body.data());
  if (record.is(RecordHeader::large) || malformed(record, body.size() - RecordHeader::bytes))
    return 0;
  const Entry first = Access::entry(id, position, body.data() + RecordHeader::bytes, record);
  const std::uint32_t stride = RecordHeader::bytes + record.body_size();
  std::uint32_t count = 0;
  do {
    body = body.subspan(stride);
  } while (++count < most && body.size() >= stride &&
           load_bytes<RecordHeader>(body.data()).bits == record.bits);
  list.add(first, count, stride);
  return count;
}

}  // namespace

std::uint64_t checksum_of(std::span<const std::byte> bytes, std::uint64_t seed) {
  return XXH3_64bits_withSeed(bytes.data(), bytes.size(), seed);
}

std::uint64_t BlockHeader::compute_checksum(std::uint64_t offset) const {
  return checksum_of(std::as_bytes(std::span{this, 1}).first(offsetof(BlockHeader, checksum)),
                     offset);
}

void BlockBuilder::reset(std::uint64_t identity) {
  header_ = {};
  header_.magic = BlockHeader::block_magic;
  header_.version = disk_version;
  header_.identity = identity;
  size_ = 0;
}

void BlockBuilder::add(Entries entries) {
  while (!entries.empty()) {
    if (header_.count != 0 && size_ - block_start_ >= BlockHeader::target_size) close_block();
    // No more than take the open block to its size.
    const std::size_t used = header_.count == 0 ? 0 : size_ - block_start_;
    const std::size_t stride = RecordHeader::bytes + Access::body(entries.front()).size();
    const Series series =
        Access::leading(entries, (BlockHeader::target_size - used - 1) / stride + 1);
    add(series);
    entries = entries.drop(series.count);
  }
}

void BlockBuilder::add(const Series& series) {
  constexpr std::size_t framing = sizeof(BlockHeader) + run_header_size + 8 + shm::page;
  const Id id = series.first.id();
  const RecordHeader record = Access::header(series.first);
  const std::string_view body = Access::body(series.first);
  const std::size_t stride = RecordHeader::bytes + body.size();
  buffer_.reserve(size_ + framing + stride * series.count, size_);
  const bool new_block = header_.count == 0;
  if (new_block) {
    block_start_ = std::exchange(size_, size_ + sizeof(BlockHeader));
    header_.first = Access::position(series.first);
    header_.first_id = id;
  }
  if (new_block || id.ms != header_.last_id.ms || id.seq != header_.last_id.seq + 1) {
    store_bytes(at(size_), id);
    count_at_ = size_ + sizeof(Id);
    size_ += run_header_size;
    run_count_ = 0;
  }
  store_bytes(at(count_at_), run_count_ += series.count);
  with_copier(body.size(), [&, to = at(size_)](auto copy) {
    for (std::size_t i = 0; i < series.count; ++i) {
      // Another core wrote them, and the hardware's own prefetch stops at each page.
      for (std::size_t line = 0; line < std::min(body.size(), shm::page); line += shm::cache_line) {
        __builtin_prefetch(body.data() + i * series.stride + shm::page + line, 0, 2);
      }
      store_bytes(to + i * stride, record);
      copy(to + i * stride + RecordHeader::bytes, body.data() + i * series.stride, body.size());
    }
  });
  size_ += stride * series.count;
  header_.last_id = {id.ms, id.seq + series.count - 1};
  header_.count += series.count;
}

void BlockBuilder::pad(std::size_t bytes) {
  std::memset(at(size_), 0, bytes);
  size_ += bytes;
}

void BlockBuilder::close_block() {
  const std::size_t body_start = block_start_ + sizeof(BlockHeader);
  header_.body_size = static_cast<std::uint32_t>(size_ - body_start);
  header_.body_checksum = checksum_of({at(body_start), header_.body_size});
  store_bytes(at(block_start_), header_);
  pad(shm::round_up(size_, 8) - size_);
  header_.count = 0;
}

std::span<const std::byte> BlockBuilder::finish(std::uint64_t offset, std::size_t alignment,
                                                bool synced) {
  pad(shm::round_up(offset + size_, alignment) - (offset + size_));
  close_block();
  for (std::size_t start = 0; start < size_;) {
    auto header = load_bytes<BlockHeader>(at(start));
    header.follows_sync = synced && start == 0 ? 1 : 0;
    header.checksum = header.compute_checksum(offset + start);
    store_bytes(at(start), header);
    start += header.size();
  }
  return {buffer_.data(), size_};
}

bool decode_block(const BlockHeader& header, std::span<const std::byte> body, SeriesList& list) {
  list.truncate(0);
  Id id;
  for (std::uint32_t left_in_run = 0; list.size() < header.count;) {
    if (left_in_run == 0) {
      if (body.size() < run_header_size) return false;
      id = load_bytes<Id>(body.data());
      left_in_run = load_bytes<std::uint32_t>(&body[sizeof(Id)]);
      body = body.subspan(run_header_size);
      if (left_in_run == 0 || left_in_run - 1 > Id::max_part - id.seq ||
          (!list.empty() && id <= list.entries().back().id())) {
        return false;
      }
    }
    const auto most = std::min(left_in_run, header.count - static_cast<std::uint32_t>(list.size()));
    const std::uint32_t count = decode_series(body, id, header.first + list.size(), most, list);
    if (count == 0) return false;
    left_in_run -= count;
    id.seq += count;
  }
  return !list.empty() && body.size() < shm::page &&
         list.entries().front().id() == header.first_id &&
         list.entries().back().id() == header.last_id;
}

}  // namespace shmstream::engine
