#include "engine/store/block_reader.h"

#include <algorithm>

namespace shmstream::engine {
namespace {

/// A usual block and the header of the next.
constexpr std::size_t read_size = BlockHeader::target_size + 4096;
constexpr std::size_t read_ahead_size = 8 * read_size;

}  // namespace

bool BlockReader::open(const DataDir& directory, FileKey file, std::uint64_t limit) {
  file_ = directory.open_file(file.name());
  limit_ = file_ ? std::min(limit, size_of(file_)) : 0;
  window_size_ = 0;
  reads_ahead_ = false;
  return static_cast<bool>(file_);
}

std::span<const std::byte> BlockReader::window_from(std::uint64_t offset) const {
  if (offset < window_offset_ || offset > window_offset_ + window_size_) return {};
  return std::span{window_}.first(window_size_).subspan(offset - window_offset_);
}

bool BlockReader::has_read(std::uint64_t offset) const {
  const std::span<const std::byte> bytes = window_from(offset);
  const std::optional<PlacedBlock> block = recognise(bytes, offset);
  return block && block->header.size() <= bytes.size();
}

std::span<const std::byte> BlockReader::bytes_at(std::uint64_t offset, std::size_t size) {
  if (offset >= limit_) return {};
  size = std::min<std::uint64_t>(size, limit_ - offset);
  if (window_from(offset).size() < size) {
    const std::size_t wanted = std::min<std::uint64_t>(
        std::max(size + sizeof(BlockHeader) + 8, reads_ahead_ ? read_ahead_size : read_size),
        limit_ - offset);
    if (window_.size() < wanted) window_.resize(wanted);
    window_offset_ = offset;
    window_size_ = 0;
    window_size_ = read_at(file_, {window_.data(), wanted}, offset);
  }
  const std::span<const std::byte> bytes = window_from(offset);
  return bytes.first(std::min(size, bytes.size()));
}

std::optional<PlacedBlock> BlockReader::recognise(std::span<const std::byte> bytes,
                                                  std::uint64_t offset) const {
  if (bytes.size() < sizeof(BlockHeader) ||
      load_bytes<std::uint32_t>(bytes.data()) != BlockHeader::block_magic) {
    return std::nullopt;
  }
  const auto header = load_bytes<BlockHeader>(bytes.data());
  const bool sound =
      header.checksum == header.compute_checksum(offset) && header.version == disk_version &&
      (identity_ == 0 || header.identity == identity_) && header.end() > header.first;
  return sound ? std::optional{PlacedBlock{offset, header}} : std::nullopt;
}

std::optional<PlacedBlock> BlockReader::block_at(std::uint64_t offset) {
  return recognise(bytes_at(offset, sizeof(BlockHeader)), offset);
}

std::optional<PlacedBlock> BlockReader::next_block(std::uint64_t offset, std::uint64_t before) {
  for (; offset < std::min(before, limit_); offset += 8) {
    if (const std::optional<PlacedBlock> block = block_at(offset)) return block;
  }
  return std::nullopt;
}

BlockReader::Bracket BlockReader::search(Position position, Id id) {
  const auto reached = [&](const PlacedBlock& block) {
    return block.header.end() > position && block.header.last_id >= id;
  };
  Bracket bracket;
  std::uint64_t low = 0;
  for (std::uint64_t high = limit_; high > low + read_size;) {
    const std::uint64_t middle = shm::round_up(low + (high - low) / 2, 8);
    if (const std::optional<PlacedBlock> block = next_block(middle, high);
        block && !reached(*block)) {
      bracket.before = block;
      low = block->next_offset();
    } else {
      high = middle;
    }
  }
  while ((bracket.found = next_block(low)) && !reached(*bracket.found)) {
    bracket.before = bracket.found;
    low = bracket.found->next_offset();
  }
  return bracket;
}

bool BlockReader::load(const PlacedBlock& block, SeriesList& list) {
  const std::span<const std::byte> body =
      bytes_at(block.offset + sizeof(BlockHeader), block.header.body_size);
  return body.size() == block.header.body_size && checksum_of(body) == block.header.body_checksum &&
         decode_block(block.header, body, list);
}

}  // namespace shmstream::engine
