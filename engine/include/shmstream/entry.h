#pragma once

#include <shmstream/id.h>

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <cstring>
#include <iterator>
#include <optional>
#include <string_view>

namespace shmstream {

namespace engine {
struct Access;
struct Series;
}  // namespace engine

struct Field {
  std::string_view name;
  std::string_view value;

  friend bool operator==(const Field&, const Field&) = default;
};

/// The one field of an entry that was appended as plain bytes.
inline constexpr std::string_view data_field = "data";

/// Walks an entry's fields in order.
class FieldIterator {
 public:
  using value_type = Field;
  using difference_type = std::ptrdiff_t;

  /// A stored length is one byte, or this byte and then four.
  static constexpr unsigned char long_length = 0xFF;

  FieldIterator() = default;
  FieldIterator(std::string_view stored, bool plain) : rest_(stored) {
    if (plain) {
      field_ = {data_field, stored};
      rest_ = {};
      valid_ = true;
    } else {
      ++*this;
    }
  }

  const Field& operator*() const { return field_; }
  const Field* operator->() const { return &field_; }
  FieldIterator& operator++() {
    valid_ = !rest_.empty();
    field_.name = take();
    field_.value = take();
    return *this;
  }
  FieldIterator operator++(int) {
    const FieldIterator before = *this;
    ++*this;
    return before;
  }
  friend bool operator==(const FieldIterator& it, std::default_sentinel_t) { return !it.valid_; }

 private:
  std::string_view take() {
    if (rest_.empty()) return {};
    std::uint32_t length = static_cast<unsigned char>(rest_.front());
    rest_.remove_prefix(1);
    if (length == long_length && rest_.size() >= sizeof length) {
      std::memcpy(&length, rest_.data(), sizeof length);
      rest_.remove_prefix(sizeof length);
    }
    const std::string_view text{rest_.data(), std::min<std::size_t>(length, rest_.size())};
    rest_.remove_prefix(text.size());
    return text;
  }

  std::string_view rest_;
  Field field_;
  bool valid_ = false;
};

/// A view of one entry, and a range of its fields. It lasts as long as the Batch it came in.
class Entry {
 public:
  [[nodiscard]] Id id() const { return id_; }

  [[nodiscard]] FieldIterator begin() const { return {payload(), plain()}; }
  [[nodiscard]] static std::default_sentinel_t end() { return {}; }

  /// The number of fields. It walks them.
  [[nodiscard]] std::size_t size() const {
    return static_cast<std::size_t>(std::ranges::distance(begin(), end()));
  }

  /// The value of the first field called `name`.
  [[nodiscard]] std::optional<std::string_view> find(std::string_view name) const {
    for (const Field& field : *this) {
      if (field.name == name) return field.value;
    }
    return std::nullopt;
  }

  /// The same, with an empty value for a missing field.
  std::string_view operator[](std::string_view name) const { return find(name).value_or(""); }

  /// True when the only field is `data`. Its value is then aligned to 8 bytes.
  [[nodiscard]] bool plain() const { return (header_ & (has_fields | no_data)) == 0; }

  /// The value of the field `data`.
  [[nodiscard]] std::string_view data() const { return plain() ? payload() : (*this)[data_field]; }

  /// True for a pending entry whose data was trimmed or deleted. It has no fields.
  [[nodiscard]] bool deleted() const { return (header_ & no_data) != 0; }

  /// How many times a group has delivered it, this time included. 1 outside a group.
  [[nodiscard]] std::uint32_t deliveries() const { return deliveries_; }

 private:
  friend class Entries;
  friend struct engine::Access;
  friend struct engine::Series;

  // Flags above the payload's size.
  static constexpr std::uint32_t has_fields = 1U << 29U;
  static constexpr std::uint32_t no_data = 1U << 31U;

  [[nodiscard]] std::string_view payload() const { return {bytes_, header_ & (has_fields - 1)}; }

  [[nodiscard]] Entry stepped(std::size_t steps, std::size_t stride) const {
    Entry later = *this;
    later.id_.seq += steps;
    later.position_ += steps;
    later.bytes_ += steps * stride;
    return later;
  }

  Id id_;
  const char* bytes_;
  std::uint64_t position_;
  std::uint32_t header_;
  std::uint32_t deliveries_;
};

}  // namespace shmstream
