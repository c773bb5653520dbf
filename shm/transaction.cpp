// A transaction's private side: reading, editing and allocating. commit.cpp has the shared side.

#include "shm/transaction.h"

#include <algorithm>

namespace shmstream::shm {
namespace {

struct Allocator {
  std::uint32_t free_list;
  /// Records past Heap::first_allocated that have ever been handed out.
  std::uint32_t touched;
  std::uint32_t used;
};

struct FreeRecord {
  std::uint64_t next;
};

constexpr Ref<Allocator> allocator_root{1};

// Pages are taken ahead of need, so that work goes on when the file system fills up. Each need then
// leaves some of them to those that are more urgent.
constexpr std::uint32_t records_ahead = 8 * page / sizeof(Record);
constexpr std::array<std::uint32_t, 3> left_by{records_ahead * 3 / 8, records_ahead / 4, 0};

// Callers copy a record sixteen bytes at a time, which stalls if it was stored in smaller parts.
void unpack(const std::array<WordPair, cells_per_record>& cells, Transaction::Words& words) {
  using Lanes [[gnu::vector_size(16)]] = std::uint64_t;
  const auto join = [&](std::size_t k) {
    return (cells[k].high & 0xFFFF'FFFF) | cells[k + 1].high << 32U;
  };
  const auto store = [&](std::size_t k, Lanes lanes) {
    std::memcpy(&words[k], &lanes, sizeof lanes);
  };
  store(0, Lanes{cells[0].low, cells[1].low});
  store(2, Lanes{cells[2].low, cells[3].low});
  store(4, Lanes{join(0), join(2)});
}

}  // namespace

Transaction::Transaction(const Heap& heap, Presence me, std::size_t lane)
    : heap_(heap), me_(me), lane_(lane), scratch_(std::make_unique_for_overwrite<Scratch>()) {}

std::uint32_t Transaction::bucket_of(std::uint32_t record) const {
  std::uint32_t bucket = record % index_size;
  while (index_[bucket] != 0 && scratch_->edits[index_[bucket] - 1].record != record) {
    bucket = (bucket + 1) % index_size;
  }
  return bucket;
}

inline bool Transaction::load(std::uint32_t record, Cells& cells) {
  // Damage can make a cycle of any structure. No sound body reads this much.
  if (reads_left_-- == 0) heap_.faults.damaged("its records form a loop");
  if (doomed_) return false;
  require(record != 0 && record < heap_.records.size(), "a record points outside the heap");
  const auto& shared = heap_.records[record].cells;
  cells = {shared[0].load(), shared[1].load(), shared[2].load(), shared[3].load()};
  const std::uint64_t since = heap_.commits() - (start_ >> 8U);
  if (since == 0) [[likely]] {
    return true;
  }
  // A tag from 2^32 transactions ago can look new. That costs one more run.
  const auto first_newer = static_cast<std::uint32_t>((start_ >> 8U) + 1);
  const auto newer = [&](const WordPair& cell) {
    return static_cast<std::uint32_t>(cell.high >> 32U) - first_newer < since;
  };
  doomed_ = newer(cells[0]) || newer(cells[1]) || newer(cells[2]) || newer(cells[3]);
  if (doomed_) reads_left_ = max_edits;
  return !doomed_;
}

void Transaction::read(std::uint32_t record, Words& words) {
  if (const std::uint16_t place = edit_count_ != 0 ? index_[bucket_of(record)] : 0; place != 0) {
    if (reads_left_-- == 0) heap_.faults.damaged("its records form a loop");
    words = scratch_->edits[place - 1].words;
  } else if (Cells cells; load(record, cells)) {
    unpack(cells, words);
  } else {
    words = {};
  }
}

Transaction::Words& Transaction::stage(std::uint32_t record) {
  const std::uint32_t bucket = bucket_of(record);
  if (index_[bucket] != 0) return scratch_->edits[index_[bucket] - 1].words;
  if (edit_count_ == max_edits) heap_.faults.damaged("one change spans too many records");
  Edit& edit = scratch_->edits[edit_count_];
  if (!load(record, edit.before)) edit.before = {};
  unpack(edit.before, edit.words);
  edit.record = record;
  edit.bucket = bucket;
  index_[bucket] = static_cast<std::uint16_t>(++edit_count_);
  return edit.words;
}

std::uint32_t Transaction::records_used() { return get(allocator_root).used; }

bool Transaction::can_allocate(std::uint32_t records) {
  constexpr std::array<std::uint64_t, 3> eighths{6, 7, 8};
  const std::uint64_t all = heap_.records.size() - heap_.first_allocated;
  return std::uint64_t{records_used()} + records <= all * eighths[static_cast<int>(need_)] / 8;
}

bool Transaction::can_spare(std::uint32_t records) {
  return can_allocate(records) &&
         heap_.first_allocated + records_used() + records + left_by[static_cast<int>(need_)] <
             heap_.control.reserved.load(std::memory_order_acquire);
}

std::uint32_t Transaction::allocate() {
  if (!can_allocate(1)) heap_.faults.exhausted(false);
  Allocator& allocator = edit(allocator_root);
  ++allocator.used;
  if (const std::uint32_t record = allocator.free_list; record != 0) {
    allocator.free_list = static_cast<std::uint32_t>(edit(Ref<FreeRecord>{record}).next);
    return record;
  }
  const std::uint32_t record = heap_.first_allocated + allocator.touched++;
  require(record < heap_.records.size(), "its heap has lost count of its records");
  const std::uint32_t reserved = heap_.control.reserved.load(std::memory_order_acquire);
  if (record + records_ahead * 7 / 8 >= reserved && reserved < heap_.records.size()) {
    const std::size_t more = std::min<std::size_t>(std::max(records_ahead, reserved / 8),
                                                   heap_.records.size() - reserved);
    if (heap_.mapping.reserve(&heap_.records[reserved], more * sizeof(Record))) {
      raise(heap_.control.reserved, static_cast<std::uint32_t>(reserved + more));
    } else if (record + left_by[static_cast<int>(need_)] >= reserved) {
      heap_.faults.exhausted(true);
    }
  }
  return record;
}

void Transaction::deallocate(std::uint32_t record) {
  require(record >= heap_.first_allocated, "a record points to a root");
  Allocator& allocator = edit(allocator_root);
  edit(Ref<FreeRecord>{record}).next = allocator.free_list;
  allocator.free_list = record;
  --allocator.used;
}

}  // namespace shmstream::shm
