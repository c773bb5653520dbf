#pragma once

// Runs as bytes. Neighbours are much alike, so each is stored as its difference from the last one
// of its kind, and a row that shares its run with no other takes about six bytes:
//
//   the bytes:  | count | run | run | ...
//   a run:      | flags | position | each other field that differs | mask, unless it is 1 |
//
// A difference is a zigzag varint. The sum of two is never longer than both, and a mask has a fixed
// size, so **taking rows away never makes the bytes longer.** That is why an ack needs no memory.

#include <array>
#include <boost/container/static_vector.hpp>
#include <cstddef>
#include <cstdint>
#include <span>

#include "engine/group/records.h"

namespace shmstream::engine {

/// In ID order. There is room for those of a full page, and for the pieces that one change makes.
using Runs = boost::container::static_vector<Run, Page::max_runs + 2>;

/// A page's bytes, with room for a run that overshoots.
using PageBytes = std::array<std::uint8_t, Page::max_bytes + 2 * shm::record_bytes>;

struct Packed {
  std::size_t runs;
  std::size_t bytes;
};

/// Packs as many of `runs` as fit in a page and in `most_bytes`. None lies below `floor`.
Packed pack(Id floor, std::span<const Run> runs, std::size_t most_bytes, PageBytes& out);

/// Reads a page's runs one by one, and checks them.
class RunReader {
 public:
  RunReader(Transaction& tx, const Page& page);
  /// For no more than a page's bytes from outside the heap. Damage only ends the reading.
  RunReader(Id floor, std::span<const std::uint8_t> bytes);

  /// How many runs are still to come.
  [[nodiscard]] std::size_t left() const { return left_; }
  /// False after the last.
  bool next(Run& run);
  /// Leaves `runs` empty if one is malformed.
  void read_all(Runs& runs);

  /// The numbers of the last run of a kind.
  struct Fields {
    std::uint64_t position = 0;
    std::uint64_t ms = 0;
    std::uint64_t seq = 0;
    /// For owned rows, less `ms`: entries that are read as they come leave that the same.
    std::uint64_t stamp_ms = 0;
    /// Rows that are delivered one by one leave this the same.
    std::uint64_t order_less_position = 0;
    std::uint64_t owner = 0;
    std::uint64_t deliveries = 0;
  };

 private:
  Transaction* tx_ = nullptr;
  std::size_t left_ = 0;
  std::size_t at_ = 1;
  std::size_t end_ = 0;
  /// The least ID that the next run may have.
  Id floor_;
  Fields owned_{.ms = floor_.ms, .seq = floor_.seq};
  Fields released_{.ms = floor_.ms, .seq = floor_.seq};
  PageBytes bytes_;
};

}  // namespace shmstream::engine
