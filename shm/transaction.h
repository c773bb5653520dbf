#pragma once

// Lock-free transactions over the heap. The body is plain sequential code; it happens wholly or not
// at all, even if its process is killed or stopped at any instruction. The scheme follows OneFile
// (Ramalhete, Correia, Felber and Cohen, 2019).
//
// 1. A body reads shared records and edits private copies. It holds nothing that others need.
// 2. [commit] It writes its changed cells to a journal, then swaps the commit word from the number
//    it started at to the next. That swap commits it.
// 3. Whoever finds the commit word open applies the journal and closes it, so a committer that dies
//    is finished by the next caller.
// 4. A cell is applied by swapping its old value and tag for the new. A helper that was stopped
//    finds another tag, and so changes nothing when it resumes.
// 5. A body that meets a cell newer than its start is doomed: from then on it reads zeros, and it
//    runs again. It never acts on a mix of two states. Records are allocated and freed inside
//    transactions, so none leaks and none needs a hazard pointer.
//
// A body may run many times, so it resets whatever it collects. Transactions do not nest.

#include <array>
#include <cstdint>
#include <cstring>
#include <memory>
#include <new>
#include <type_traits>

#include "shm/heap.h"

namespace shmstream::shm {

/// How much of the heap an allocation may fill. The rest is kept for what is more urgent.
enum class Need : std::uint8_t {
  growth,  ///< New work: three quarters.
  upkeep,  ///< Changes to what exists: seven eighths.
  vital,   ///< What the log cannot go on without: all of it.
};

/// For one thread, and reused for each of its transactions.
class Transaction {
 public:
  using Words = std::array<std::uint64_t, record_bytes / sizeof(std::uint64_t)>;

  /// Transactions that run at the same time are quickest with different values of `lane`.
  Transaction(const Heap& heap, Presence me, std::size_t lane = 0);

  /// Runs `body(*this)` until it commits, and returns its result. If it throws, nothing changes.
  template <class Body>
  auto run(Body&& body) {
    for (unsigned attempt = 0;; ++attempt) {
      begin(attempt);
      try {
        if constexpr (std::is_void_v<decltype(body(*this))>) {
          body(*this);
          if (commit()) return;
        } else {
          auto result = body(*this);
          if (commit()) return result;
        }
      } catch (...) {
        if (!doomed_) throw;
      }
    }
  }

  template <Recordable T>
  [[nodiscard]] T get(Ref<T> ref) {
    Words words;
    read(ref.index, words);
    T value;
    std::memcpy(static_cast<void*>(&value), words.data(), sizeof value);
    return value;
  }

  /// The private copy, which stays in place until the body returns.
  template <Recordable T>
  T& edit(Ref<T> ref) {
    return *std::launder(reinterpret_cast<T*>(stage(ref.index).data()));
  }

  template <Recordable T>
  [[nodiscard]] Ref<T> create(const T& value) {
    const Ref<T> ref{allocate()};
    std::memcpy(stage(ref.index).data(), &value, sizeof value);
    return ref;
  }

  /// Overwrites the record's first word.
  template <class T>
  void destroy(Ref<T> ref) {
    deallocate(ref.index);
  }

  /// Sets the class of the allocations that follow. Each run starts at Need::upkeep.
  void need(Need need) { need_ = need; }
  /// Whether `records` more may be allocated at the current need.
  [[nodiscard]] bool can_allocate(std::uint32_t records);
  /// The same, and with no need of the file system: for tidying that must not fail.
  [[nodiscard]] bool can_spare(std::uint32_t records);
  /// Whether one more step fits. Long work checks this and goes on in another transaction.
  [[nodiscard]] bool has_room() const { return edit_count_ + step_edits <= max_edits; }
  [[nodiscard]] std::uint32_t records_used();

  /// True once this run is bound to be repeated. Only a body that must not throw has to ask.
  [[nodiscard]] bool doomed() const { return doomed_; }
  /// Reports shared bytes that break an invariant, unless they came from being doomed.
  void require(bool holds, std::string_view what) const {
    if (!holds && !doomed_) [[unlikely]] {
      heap_.faults.damaged(what);
    }
  }
  /// How many of this object's runs have changed the heap.
  [[nodiscard]] std::uint64_t commits() const { return commits_; }

 private:
  /// The most records that a step between two has_room() calls may change.
  static constexpr std::size_t step_edits = 128;
  static constexpr std::size_t index_size = 2 * max_edits;
  using Cells = std::array<WordPair, cells_per_record>;

  struct Edit {
    Words words;
    Cells before;
    std::uint32_t record;
    std::uint32_t bucket;
  };
  struct Change {
    AtomicPair* cell;
    WordPair before;
    WordPair after;
  };
  struct Scratch {
    std::array<Edit, max_edits> edits;
    std::array<Change, max_edits * cells_per_record> changes;
  };

  void begin(unsigned attempt);
  void read(std::uint32_t record, Words& words);
  Words& stage(std::uint32_t record);
  [[nodiscard]] std::uint32_t bucket_of(std::uint32_t record) const;
  bool load(std::uint32_t record, Cells& cells);
  std::uint32_t allocate();
  void deallocate(std::uint32_t record);

  [[nodiscard]] bool commit();
  std::size_t collect_changes();
  [[nodiscard]] bool publish(std::size_t changes);
  std::size_t claim_journal();
  void stand_back();
  void help(std::uint64_t open);

  const Heap& heap_;
  Presence me_;
  std::size_t lane_;
  std::uint64_t start_ = 0;
  std::uint64_t reads_left_ = 0;
  std::uint64_t commits_ = 0;
  std::size_t edit_count_ = 0;
  std::size_t journal_ = 0;
  bool doomed_ = false;
  bool starving_ = false;
  Need need_ = Need::upkeep;
  /// An open-addressed table from a record to its place in `edits`, plus one.
  std::array<std::uint16_t, index_size> index_{};
  std::unique_ptr<Scratch> scratch_;
};

}  // namespace shmstream::shm
