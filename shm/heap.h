#pragma once

// The shared layout of the transactional heap. transaction.h has the protocol.
//
// The heap is an array of records. Each is one cache line of four cells, and holds 48 bytes:
//
//   cell k:  | word k of the record (8) | half of word 4 or 5 (4) | tag (4) |
//
// The tag is the low half of the number of the transaction that last wrote the cell.

#include <array>
#include <atomic>
#include <cstdint>
#include <span>
#include <string_view>
#include <type_traits>

#include "shm/cpu.h"
#include "shm/mapping.h"

namespace shmstream::shm {

inline constexpr std::size_t cells_per_record = 4;
inline constexpr std::size_t record_bytes = 48;
/// The most records that one transaction may change.
inline constexpr std::size_t max_edits = 256;

template <class T>
concept Recordable = std::is_trivially_copyable_v<T> && sizeof(T) <= record_bytes;

/// Names a record that holds a T. Zero is null.
template <class T>
struct Ref {
  std::uint32_t index = 0;

  explicit operator bool() const { return index != 0; }
  friend bool operator==(const Ref&, const Ref&) = default;
};

struct alignas(cache_line) Record {
  std::array<AtomicPair, cells_per_record> cells;
};

/// The new cells of one transaction, each with its address where its tag will go.
struct Journal {
  std::array<AtomicPair, max_edits * cells_per_record> entries;
};

struct HeapControl {
  static constexpr std::size_t max_journals = 64;

  struct alignas(cache_line) JournalOwner {
    std::atomic<Presence> process;
    std::atomic<std::uint32_t> entries;
    std::atomic<std::uint32_t> reserved;
  };

  /// | transaction number (56) | journal (7) | 1 while it is being applied |
  alignas(cache_line) std::atomic<std::uint64_t> commit;
  /// Microseconds for which a starving transaction asks the others to stand back, or zero.
  std::atomic<std::uint32_t> courtesy;
  /// Records that have pages behind them.
  alignas(cache_line) std::atomic<std::uint32_t> reserved;
  std::array<JournalOwner, max_journals> journals;
};

static_assert(sizeof(Record) == 64 && sizeof(Journal) == 4 * page && sizeof(HeapControl) == 4224);

/// How the heap reports failure, in its user's terms.
class Faults {
 public:
  [[noreturn]] virtual void damaged(std::string_view what) const = 0;
  /// The heap is at its ceiling, or with `host` the file system is.
  [[noreturn]] virtual void exhausted(bool host) const = 0;

 protected:
  ~Faults() = default;
};

/// One process's view of the heap.
struct Heap {
  /// Record 1 is the allocator's. The user's fixed roots come next, and start as zeros.
  static constexpr std::uint32_t first_root = 2;

  const Mapping& mapping;
  const Faults& faults;
  HeapControl& control;
  std::span<Journal> journals;
  std::span<Record> records;
  /// Where the roots end.
  std::uint32_t first_allocated;

  /// How many transactions have changed the heap.
  [[nodiscard]] std::uint64_t commits() const {
    return control.commit.load(std::memory_order_acquire) >> 8U;
  }
};

}  // namespace shmstream::shm
