#include "engine/store/block_format.h"

#include <xxhash.h>

#include "engine/store/data_dir.h"

namespace shmstream::engine {
namespace {

constexpr std::size_t run_header_size = sizeof(Id) + sizeof(std::uint32_t);

}  // namespace

std::uint64_t checksum_of(std::span<const std::byte> bytes, std::uint64_t seed) {
  return XXH3_64bits_withSeed(bytes.data(), bytes.size(), seed);
}

std::uint64_t BlockHeader::compute_checksum(std::uint64_t offset) const {
  return checksum_of(std::as_bytes(std::span{this, 1}).first(offsetof(BlockHeader, checksum)),
                     offset);
}

void BlockBuilder::reset(std::uint64_t identity, std::size_t most_bytes) {
  buffer_.reserve(most_bytes + most_bytes / 4);
  header_ = {};
  header_.magic = BlockHeader::block_magic;
  header_.version = disk_version;
  header_.follows_sync = 1;
  header_.identity = identity;
  size_ = 0;
}

void BlockBuilder::add(std::span<const Entry> entries) {
  constexpr std::size_t framing =
      sizeof(BlockHeader) + run_header_size + RecordHeader::bytes + 8 + shm::page;
  for (const Entry& entry : entries) {
    const std::string_view body = Access::body(entry);
    if (buffer_.size() < size_ + framing + body.size()) [[unlikely]] {
      buffer_.resize(size_ + std::min(size_, BlockHeader::target_size) + framing + body.size());
    }
    if (header_.count != 0 && size_ - block_start_ >= BlockHeader::target_size) close_block();
    const bool new_block = header_.count == 0;
    if (new_block) {
      block_start_ = std::exchange(size_, size_ + sizeof(BlockHeader));
      header_.first = Access::position(entry);
      header_.first_id = entry.id();
    }
    if (new_block || entry.id().ms != header_.last_id.ms ||
        entry.id().seq != header_.last_id.seq + 1) {
      store_bytes(&buffer_[size_], entry.id());
      count_at_ = size_ + sizeof(Id);
      size_ += run_header_size;
      run_count_ = 0;
    }
    store_bytes(&buffer_[count_at_], ++run_count_);
    store_bytes(&buffer_[size_], Access::header(entry));
    copy_bytes(buffer_.data() + size_ + RecordHeader::bytes, body.data(), body.size());
    size_ += RecordHeader::bytes + body.size();
    header_.last_id = entry.id();
    ++header_.count;
  }
}

void BlockBuilder::close_block() {
  const std::size_t body_start = block_start_ + sizeof(BlockHeader);
  header_.body_size = static_cast<std::uint32_t>(size_ - body_start);
  header_.body_checksum = checksum_of({&buffer_[body_start], header_.body_size});
  store_bytes(&buffer_[block_start_], header_);
  while (size_ % 8 != 0) buffer_[size_++] = {};
  header_.count = 0;
  header_.follows_sync = 0;
}

std::span<const std::byte> BlockBuilder::finish(std::uint64_t offset, std::size_t alignment) {
  while ((offset + size_) % alignment != 0) buffer_[size_++] = {};
  close_block();
  for (std::size_t start = 0; start < size_;) {
    auto header = load_bytes<BlockHeader>(&buffer_[start]);
    header.checksum = header.compute_checksum(offset + start);
    store_bytes(&buffer_[start], header);
    start += header.size();
  }
  return {buffer_.data(), size_};
}

bool decode_block(const BlockHeader& header, std::span<const std::byte> body,
                  std::vector<Entry>& entries) {
  if (header.count == 0 || header.count > body.size() / RecordHeader::bytes) return false;
  entries.resize(header.count);
  Id id;
  std::uint32_t left_in_run = 0;
  for (std::uint32_t index = 0; index < header.count; ++index, --left_in_run, ++id.seq) {
    if (left_in_run == 0) {
      if (body.size() < run_header_size) return false;
      id = load_bytes<Id>(body.data());
      left_in_run = load_bytes<std::uint32_t>(&body[sizeof(Id)]);
      body = body.subspan(run_header_size);
    }
    if (left_in_run == 0 || body.size() < RecordHeader::bytes ||
        (index != 0 && id <= entries[index - 1].id())) {
      return false;
    }
    const auto record = load_bytes<RecordHeader>(body.data());
    body = body.subspan(RecordHeader::bytes);
    if (record.is(RecordHeader::large) || malformed(record, body.size())) return false;
    Access::set(entries[index], id, header.first + index, body.data(), record);
    body = body.subspan(record.body_size());
  }
  return body.size() < shm::page && entries.front().id() == header.first_id &&
         entries.back().id() == header.last_id;
}

}  // namespace shmstream::engine
