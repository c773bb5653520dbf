#pragma once

// The engine's side of Entry, Entries and Batch.

#include <shmstream/batch.h>

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <span>
#include <string_view>
#include <vector>

#include "engine/log/record.h"

namespace shmstream::engine {

struct Access {
  /// `header` is not that of a stub, and a keyed body is long enough for its Keyprint.
  [[gnu::always_inline]] static Entry entry(Id id, Position position, const std::byte* body,
                                            RecordHeader header) {
    static_assert(Entry::has_fields == RecordHeader::has_fields);
    Entry entry;
    entry.id_ = id;
    entry.bytes_ = reinterpret_cast<const char*>(body) + header.prefix();
    entry.position_ = ordinal(position);
    entry.header_ = header.bits - header.prefix();
    entry.deliveries_ = 1;
    return entry;
  }
  static Entry deleted(Id id, Position position) {
    return entry(id, position, nullptr, {Entry::no_data});
  }
  static void set_deliveries(Entry& entry, std::uint32_t count) { entry.deliveries_ = count; }
  static void move_body(Entry& entry, const std::byte* body) {
    entry.bytes_ = reinterpret_cast<const char*>(body) + header(entry).prefix();
  }

  static Position position(const Entry& entry) { return Position{entry.position_}; }
  static RecordHeader header(const Entry& entry) {
    return {entry.header_ + RecordHeader{entry.header_}.prefix()};
  }
  static std::string_view body(const Entry& entry) {
    return {entry.bytes_ - header(entry).prefix(), header(entry).body_size()};
  }

  /// `list` is not empty, and starts at index zero.
  static Entries entries(std::span<const Series> list) {
    Entries all;
    all.series_ = list.data();
    all.last_series_ = &list.back();
    all.end_ = list.back().end();
    return all;
  }
  /// The first of `entries`, with as many after it as are in its series, up to `most`.
  static Series leading(const Entries& entries, std::size_t most) {
    const auto count = std::min(entries.series_->end() - entries.begin_, most);
    return {entries.front(), 0, static_cast<std::uint32_t>(count), entries.series_->stride};
  }

  static Batch batch(Loan* loan, Entries entries, std::uint64_t missed) {
    Batch result;
    static_cast<Entries&>(result) = entries;
    result.loan_ = loan;
    result.missed_ = missed;
    return result;
  }
};

/// What an Entries is a view of. It keeps its memory when it is cut short.
class SeriesList {
 public:
  [[nodiscard]] std::size_t size() const { return size_; }
  [[nodiscard]] bool empty() const { return size_ == 0; }
  /// It lasts until the list changes.
  [[nodiscard]] Entries entries() const { return empty() ? Entries{} : Access::entries(series_); }

  [[gnu::always_inline]] void add(const Entry& first, std::uint32_t count = 1,
                                  std::uint32_t stride = 0) {
    series_.push_back({first, size_, count, stride});
    size_ += count;
  }

  void truncate(std::size_t size) {
    while (!series_.empty() && series_.back().index >= size) series_.pop_back();
    if (!series_.empty())
      series_.back().count = static_cast<std::uint32_t>(size - series_.back().index);
    size_ = size;
  }

  [[nodiscard]] Series& last() { return series_.back(); }
  /// The series that were added once the list had `size` entries.
  [[nodiscard]] std::span<Series> since(std::size_t size) {
    return {std::ranges::lower_bound(series_, size, {}, &Series::index), series_.end()};
  }

  /// Turns round the order of the entries from `first` on.
  void reverse(std::size_t first) {
    const Entries forwards = entries().drop(first);
    const std::vector<Entry> each(forwards.begin(), forwards.end());
    truncate(first);
    std::for_each(each.rbegin(), each.rend(), [&](const Entry& entry) { add(entry); });
  }

 private:
  std::vector<Series> series_;
  std::size_t size_ = 0;
};

}  // namespace shmstream::engine
