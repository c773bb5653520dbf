#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <vector>

#include "engine/store/block_format.h"
#include "engine/store/data_dir.h"

namespace shmstream::engine {

struct PlacedBlock {
  std::uint64_t offset = 0;
  BlockHeader header{};

  [[nodiscard]] std::uint64_t next_offset() const { return offset + header.size(); }
};

/// Finds and checks the blocks of log files. A file needs no index of its own: a header can be
/// recognised from any offset, which serves both bisection and reading on past damage.
class BlockReader {
 public:
  /// With an identity of zero, it takes any stream's blocks.
  explicit BlockReader(std::uint64_t identity) : identity_(identity) {}

  /// Reads the first `limit` bytes of a file from now on. False if there is no such file.
  bool open(const DataDir& directory, FileKey file, std::uint64_t limit = ~std::uint64_t{0});
  /// An open file would keep its disk space after a trim.
  void close() { file_ = {}; }
  [[nodiscard]] const shm::Descriptor& file() const { return file_; }
  /// Until the next open(), each read takes several blocks.
  void read_ahead() { reads_ahead_ = true; }
  /// Whether all of a block at `offset` has been read, so that it can be had with the file closed.
  [[nodiscard]] bool has_read(std::uint64_t offset) const;

  /// The block at exactly `offset`, if its header is sound.
  std::optional<PlacedBlock> block_at(std::uint64_t offset);
  /// The first such block from `offset` up to `before`.
  std::optional<PlacedBlock> next_block(std::uint64_t offset,
                                        std::uint64_t before = ~std::uint64_t{0});

  struct Bracket {
    std::optional<PlacedBlock> before;
    std::optional<PlacedBlock> found;
  };
  /// The first block that holds or follows both `position` and `id`, and the one before it.
  Bracket search(Position position, Id id);

  /// Checks a block's body and unpacks it. The views last until the next call.
  bool load(const PlacedBlock& block, SeriesList& list);

 private:
  /// Fewer bytes than `size` at the end of the file.
  std::span<const std::byte> bytes_at(std::uint64_t offset, std::size_t size);
  [[nodiscard]] std::span<const std::byte> window_from(std::uint64_t offset) const;
  [[nodiscard]] std::optional<PlacedBlock> recognise(std::span<const std::byte> bytes,
                                                     std::uint64_t offset) const;

  std::uint64_t identity_;
  shm::Descriptor file_;
  std::uint64_t limit_ = 0;
  bool reads_ahead_ = false;
  std::vector<std::byte> window_;
  std::uint64_t window_offset_ = 0;
  std::size_t window_size_ = 0;
};

}  // namespace shmstream::engine
