#pragma once

// A log file is a series of blocks, each padded to eight bytes. docs/formats.md has an example.
//
//   block:  | BlockHeader | run | run | ...
//   run:    | first ID (16) | count (4) | record | record | ...       IDs in a run are consecutive
//   record: as in record.h, with no padding and no stubs

#include <bit>
#include <cstddef>
#include <cstdint>
#include <span>

#include "engine/log/series_list.h"
#include "engine/store/write_buffer.h"

namespace shmstream::engine {

static_assert(std::endian::native == std::endian::little, "the formats are little-endian");

struct BlockHeader {
  static constexpr std::uint32_t block_magic = 0x426D6873;  // "shmB"
  /// A block is closed once its body is this long.
  static constexpr std::size_t target_size = 32 << 10;

  std::uint32_t magic;
  std::uint16_t version;
  /// 1 if all before it in the file had been synced when it was written. Recovery tells damage
  /// from a torn write by this.
  std::uint16_t follows_sync;
  std::uint32_t body_size;
  std::uint32_t count;
  std::uint64_t identity;
  Position first;
  Id first_id;
  Id last_id;
  std::uint64_t body_checksum;
  /// Seeded with the block's offset, so that a block stored within an entry is not taken for one.
  std::uint64_t checksum;

  [[nodiscard]] std::uint64_t compute_checksum(std::uint64_t offset) const;
  [[nodiscard]] Position end() const { return first + count; }
  /// With its header and padding.
  [[nodiscard]] std::uint64_t size() const {
    return sizeof *this + shm::round_up(std::uint64_t{body_size}, 8);
  }
};

static_assert(sizeof(BlockHeader) == 80);

std::uint64_t checksum_of(std::span<const std::byte> bytes, std::uint64_t seed = 0);

/// Packs entries, in order, into blocks in a buffer.
class BlockBuilder {
 public:
  void reset(std::uint64_t identity);
  void add(Entries entries);
  /// Returns the blocks, made ready for `offset` in a file that may be `synced` up to there. The
  /// last one's body gets zeros at its end, up to a multiple of `alignment` in the file.
  std::span<const std::byte> finish(std::uint64_t offset, std::size_t alignment, bool synced);
  [[nodiscard]] std::size_t size() const { return size_; }

 private:
  void add(const Series& series);
  void close_block();
  void pad(std::size_t bytes);
  [[nodiscard]] std::byte* at(std::size_t offset) const { return buffer_.data() + offset; }

  WriteBuffer buffer_;
  std::size_t size_ = 0;
  BlockHeader header_{};
  std::size_t block_start_ = 0;
  /// Where the open run's count goes.
  std::size_t count_at_ = 0;
  std::uint32_t run_count_ = 0;
};

/// Unpacks a block's body into views of it. False if it does not hold what its header says.
bool decode_block(const BlockHeader& header, std::span<const std::byte> body, SeriesList& list);

}  // namespace shmstream::engine
