#include "engine/log/segment_view.h"

#include <algorithm>

namespace shmstream::engine {

SegmentView::SegmentView(const Region& region, const Segment& segment)
    : bytes_(region.block(segment.block_index)),
      size_(region.geometry().block_size),
      capacity_(segment.slot_capacity),
      base_{segment.base_ms, segment.base_ms == segment.top_before.ms ? segment.top_before.seq : 0},
      segment_(segment),
      region_(&region) {
  if (data_start(capacity_) >= size_) region.damaged("a segment's slots overflow it");
}

// Slots only fill, so a search while they do gives an answer that held at some moment during it.
template <class Reached>
std::uint32_t SegmentView::search(std::uint32_t low, std::uint32_t high, Reached&& reached) const {
  while (low < high) {
    const std::uint32_t middle = low + (high - low) / 2;
    // In a cold segment each probe misses the cache, so both of the next two are started now.
    __builtin_prefetch(&slot_word(low + (middle - low) / 2));
    __builtin_prefetch(&slot_word(middle + (high - middle) / 2));
    const Slot found = slot(middle);
    if (found.is_run() && !reached(found)) {
      low = middle + 1;
    } else {
      high = middle;
    }
  }
  return low;
}

std::uint32_t SegmentView::count_runs(std::uint32_t known, std::uint32_t enough) const {
  // The end is usually near, and a probe far ahead would take that line from the producers.
  std::uint32_t step = 1;
  while (known + step <= capacity_ && slot(known + step - 1).is_run()) {
    known += step;
    step *= 2;
    if (step > enough) return known;
  }
  return search(known, std::min(known + step - 1, capacity_), [](Slot) { return false; });
}

std::uint32_t SegmentView::slot_of(std::uint32_t index) const {
  // Where each entry was appended alone, its slot has its own index.
  if (index <= capacity_ && (index == 0 || slot(index - 1).is_run()) &&
      entries_in(index) == index && (!slot(index).is_run() || slot(index).end() > index)) {
    return index;
  }
  return search(0, capacity_, [&](Slot run) { return run.end() > index; });
}

std::pair<Found, std::uint32_t> SegmentView::find(Id id) const {
  for (std::uint32_t low = 0;;) {
    low = search(low, capacity_, [&](Slot run) { return last_id(run) >= id; });
    const std::uint32_t before = entries_in(low);
    const Slot run = slot(low);
    if (!run.is_run() || low == capacity_) return {{segment_.first + before, false}, low};
    if (run.end() < before) region_->damaged("a segment's slots are out of order");
    // The slot may have been filled only since the search saw it.
    if (const Id last = last_id(run); last >= id) {
      return {find_in_run(id, last, run.end() - before, segment_.first + run.end()), low};
    }
  }
}

std::uint32_t SegmentView::seal() const {
  for (std::uint32_t runs = count_runs();; runs = count_runs(runs + 1)) {
    std::uint64_t seen = 0;
    if (slot_word(runs).compare_exchange_strong(seen, Slot::seal().bits(),  // [append]
                                                std::memory_order_seq_cst) ||
        !Slot{seen}.is_run() || runs == capacity_) {
      return runs;
    }
  }
}

}  // namespace shmstream::engine
