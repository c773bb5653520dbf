#pragma once

#include <shmstream/entry.h>

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <iterator>

namespace shmstream {

namespace engine {

/// Entries of one size, with consecutive IDs, that lie `stride` bytes apart. Reading describes them
/// without touching them, so their bytes are fetched while the caller works on those before.
struct Series {
  Entry first;
  /// The place of `first` among all the entries of its list.
  std::size_t index;
  std::uint32_t count;
  std::uint32_t stride;

  [[nodiscard]] std::size_t end() const { return index + count; }
  [[nodiscard]] Entry at(std::size_t place) const { return first.stepped(place - index, stride); }
};

}  // namespace engine

/// A view of some entries. They are made as they are asked for: keep an Entry, not its address.
class Entries {
 public:
  class Iterator {
   public:
    using iterator_concept = std::forward_iterator_tag;
    using iterator_category = std::input_iterator_tag;
    using value_type = Entry;
    using reference = Entry;
    using pointer = const Entry*;
    using difference_type = std::ptrdiff_t;

    Iterator() = default;

    Entry operator*() const { return entry_; }
    const Entry* operator->() const { return &entry_; }
    Iterator& operator++() {
      if (++index_ != series_end_) [[likely]] {
        // The end is a series' end, so a loop needs no second comparison here.
        if (index_ == end_) __builtin_unreachable();
        entry_ = entry_.stepped(1, stride_);
      } else if (index_ != end_) {
        enter(series_ + 1);
      }
      return *this;
    }
    Iterator operator++(int) {
      const Iterator before = *this;
      ++*this;
      return before;
    }
    friend bool operator==(const Iterator& a, const Iterator& b) { return a.index_ == b.index_; }

   private:
    friend class Entries;

    Iterator(const engine::Series* series, std::size_t index, std::size_t end)
        : index_(index), end_(end) {
      if (index == end) return;
      enter(series);
      entry_ = series->at(index);
    }

    void enter(const engine::Series* series) {
      series_ = series;
      series_end_ = series->end();
      stride_ = series->stride;
      entry_ = series->first;
    }

    Entry entry_{};
    const engine::Series* series_ = nullptr;
    std::size_t index_ = 0;
    std::size_t series_end_ = 0;
    std::size_t end_ = 0;
    std::size_t stride_ = 0;
  };

  [[nodiscard]] bool empty() const { return begin_ == end_; }
  [[nodiscard]] std::size_t size() const { return end_ - begin_; }
  [[nodiscard]] Iterator begin() const { return {series_, begin_, end_}; }
  [[nodiscard]] Iterator end() const { return {series_, end_, end_}; }

  [[nodiscard]] Entry front() const { return series_->at(begin_); }
  [[nodiscard]] Entry back() const { return last_series_->at(end_ - 1); }
  /// Quick, but iterating is quicker.
  Entry operator[](std::size_t index) const { return find(begin_ + index)->at(begin_ + index); }

  /// All but the first `count`, which is at most size().
  [[nodiscard]] Entries drop(std::size_t count) const {
    Entries rest = *this;
    rest.begin_ += count;
    if (!rest.empty()) rest.series_ = find(rest.begin_);
    return rest;
  }

 private:
  friend struct engine::Access;

  [[nodiscard]] const engine::Series* find(std::size_t place) const {
    // No series is empty, so this is the furthest that it can be. Among odd sizes it is just there.
    const auto later_series = static_cast<std::size_t>(last_series_ - series_);
    const engine::Series* furthest = series_ + std::min(place - series_->index, later_series);
    if (furthest->index <= place) return furthest;
    return std::partition_point(series_, furthest,
                                [&](const engine::Series& one) { return one.end() <= place; });
  }

  /// Those that hold the first entry and the last.
  const engine::Series* series_ = nullptr;
  const engine::Series* last_series_ = nullptr;
  std::size_t begin_ = 0;
  std::size_t end_ = 0;
};

}  // namespace shmstream
