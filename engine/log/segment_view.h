#pragma once

#include <atomic>
#include <cstddef>
#include <cstdint>
#include <utility>

#include "engine/log/record.h"
#include "engine/log/slot.h"
#include "engine/log/state.h"
#include "engine/region/region.h"

namespace shmstream::engine {

/// The end of the log, or of one segment.
struct Tail {
  Position position{};
  Id top;
};

/// Reads and swaps a segment's slots. Its user holds a pin on the segment.
class SegmentView {
 public:
  static constexpr std::uint32_t slots_start = shm::cache_line;

  SegmentView() = default;
  SegmentView(const Region& region, const Segment& segment);

  static constexpr std::uint32_t data_start(std::uint32_t slot_capacity) {
    return shm::round_up(slots_start + (slot_capacity + 1) * 8, shm::cache_line);
  }

  explicit operator bool() const { return bytes_ != nullptr; }
  [[nodiscard]] const Segment& segment() const { return segment_; }
  [[nodiscard]] std::uint32_t capacity() const { return capacity_; }
  [[nodiscard]] std::uint32_t size() const { return size_; }
  [[nodiscard]] std::byte* at(std::uint32_t offset) const { return bytes_ + offset; }
  [[nodiscard]] Id base() const { return base_; }

  [[nodiscard]] std::atomic<std::uint32_t>& carved() const { return BlockHead::of(bytes_).carved; }
  [[nodiscard]] bool wiped_whole() const {
    return BlockHead::of(bytes_).dirty_from.load(std::memory_order_relaxed) == size_;
  }
  [[nodiscard]] std::atomic<std::uint64_t>& slot_word(std::uint32_t index) const {
    return reinterpret_cast<std::atomic<std::uint64_t>*>(bytes_ + slots_start)[index];
  }
  [[nodiscard]] Slot slot(std::uint32_t index) const {
    return Slot{slot_word(index).load(std::memory_order_seq_cst)};  // [append]
  }

  [[nodiscard]] Id last_id(Slot run) const {
    if (run.form() != Slot::Form::wide) [[likely]] {
      return run.narrow_id(base_);
    }
    if (run.id_bits() > size_ - sizeof(Id)) region_->damaged("an ID lies outside its segment");
    return load_bytes<Id>(at(run.id_bits()));
  }

  /// The header of the record at `offset`, checked to lie within the segment.
  [[nodiscard]] RecordHeader record(std::uint32_t offset) const {
    if (offset - slots_start <= size_ - slots_start) [[likely]] {
      const RecordHeader header = RecordHeader::before(at(offset));
      if (!malformed(header, size_ - offset)) [[likely]] {
        return header;
      }
    }
    region_->damaged("a record lies outside its segment");
  }

  /// How many slots hold runs, given that the first `known` do. It may stop `enough` beyond those.
  [[nodiscard]] std::uint32_t count_runs(std::uint32_t known = 0,
                                         std::uint32_t enough = Slot::max_entries) const;
  /// The entries in the first `runs` slots.
  [[nodiscard]] std::uint32_t entries_in(std::uint32_t runs) const {
    return runs == 0 ? 0 : slot(runs - 1).end();
  }
  [[nodiscard]] Tail tail_after(std::uint32_t runs) const {
    return {segment_.first + entries_in(runs),
            runs == 0 ? segment_.top_before : last_id(slot(runs - 1))};
  }
  /// The slot that holds, or will hold, the segment's entry `index`.
  [[nodiscard]] std::uint32_t slot_of(std::uint32_t index) const;
  /// The first entry at or above `id`, and its slot.
  [[nodiscard]] std::pair<Found, std::uint32_t> find(Id id) const;

  [[noreturn]] void damaged(std::string_view what) const { region_->damaged(what); }

  /// Seals the segment if it is not yet, and returns its number of runs.
  std::uint32_t seal() const;

 private:
  /// The first slot from `low` that is no run, or is a run for which `reached` holds.
  template <class Reached>
  std::uint32_t search(std::uint32_t low, std::uint32_t high, Reached&& reached) const;

  std::byte* bytes_ = nullptr;
  std::uint32_t size_ = 0;
  std::uint32_t capacity_ = 0;
  Id base_;
  Segment segment_{};
  const Region* region_ = nullptr;
};

}  // namespace shmstream::engine
