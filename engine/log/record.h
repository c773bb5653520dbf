#pragma once

// An entry as it is stored, in a segment and on disk. Its offset is that of its body, a multiple of
// eight, and the next record's is stride() further on.
//
//   | header (4) | body: a Keyprint if keyed, then the payload |
//
// The payload is plain bytes, or names and values that each follow their length. In a segment a
// large record has a stub in its place: the payload's size, then the blocks that hold it, four
// bytes each.

#include <shmstream/producer.h>

#include <cstddef>
#include <cstdint>
#include <string_view>

#include "engine/log/bytes.h"
#include "engine/region/position.h"
#include "shm/directory.h"

namespace shmstream::engine {

/// What an idempotent append carries: hashes of its producer's name and of its key.
struct Keyprint {
  shm::Digest key;
  std::uint64_t producer;
  std::uint64_t time_ms;
};

static_assert(sizeof(Keyprint) == 32);

struct RecordHeader {
  static constexpr std::uint32_t bytes = 4;
  static constexpr std::uint32_t has_fields = 1U << 29U;
  static constexpr std::uint32_t keyed = 1U << 30U;
  static constexpr std::uint32_t large = 1U << 31U;

  static RecordHeader before(const std::byte* body) {
    return load_bytes<RecordHeader>(body - bytes);
  }
  static constexpr std::size_t stride(std::size_t body) {
    return (body + bytes + 7) & ~std::size_t{7};
  }

  [[nodiscard]] std::uint32_t body_size() const { return bits & (has_fields - 1); }
  [[nodiscard]] bool is(std::uint32_t flags) const { return (bits & flags) != 0; }

  /// The bytes of the body that come before the payload.
  [[nodiscard]] std::uint32_t prefix() const { return is(keyed) ? sizeof(Keyprint) : 0; }

  std::uint32_t bits;
};

/// A payload, measured and ready to write.
class Encoded {
 public:
  [[gnu::always_inline]] explicit Encoded(Payload payload) : payload_(payload) {
    if (!payload.plain() && payload.fields().size() == 1 &&
        payload.fields()[0].name == data_field) {
      payload_ = payload.fields()[0].value;
    }
    if (payload_.plain()) {
      size_ = payload_.bytes().size();
    } else {
      size_ = measure(payload.fields());
    }
  }

  [[nodiscard]] std::size_t size() const { return size_; }
  [[nodiscard]] std::uint32_t flags() const {
    return payload_.plain() ? 0 : RecordHeader::has_fields;
  }
  /// That of its record, if it is not large.
  [[nodiscard]] RecordHeader header() const {
    return {static_cast<std::uint32_t>(size_) | flags()};
  }
  /// A list of no fields.
  [[nodiscard]] bool hollow() const { return size_ == 0 && !payload_.plain(); }

  /// Passes the stored bytes to `put(data, size)`, piece by piece.
  template <class Put>
  [[gnu::always_inline]] void emit(Put&& put) const {
    if (payload_.plain()) return put(payload_.bytes().data(), size_);
    const auto text = [&](std::string_view bytes) __attribute__((always_inline)) {
      const auto length = static_cast<std::uint32_t>(bytes.size());
      const bool is_long = length >= FieldIterator::long_length;
      const auto first = static_cast<char>(is_long ? FieldIterator::long_length : length);
      put(&first, 1);
      if (is_long) [[unlikely]] {
        put(reinterpret_cast<const char*>(&length), sizeof length);
      }
      put(bytes.data(), length);
    };
    for (const Field& field : payload_.fields()) {
      text(field.name);
      text(field.value);
    }
  }

  [[gnu::always_inline]] void write(std::byte* to) const {
    emit([&](const char* from, std::size_t size) __attribute__((always_inline)) {
      copy_bytes(to, from, size);
      to += size;
    });
  }

 private:
  [[gnu::always_inline]] static std::size_t measure(std::span<const Field> fields) {
    std::size_t size = 2 * fields.size();
    for (const Field& field : fields) size += field.name.size() + field.value.size();
    if (size < FieldIterator::long_length) [[likely]] {
      return size;
    }
    const auto extra = [](std::string_view text) {
      return text.size() < FieldIterator::long_length ? 0 : sizeof(std::uint32_t);
    };
    for (const Field& field : fields) size += extra(field.name) + extra(field.value);
    return size;
  }

  Payload payload_;
  std::size_t size_ = 0;
};

/// Whether a record's body is too short for its flags, or runs past the `room` that it has.
inline bool malformed(RecordHeader header, std::size_t room) {
  return header.body_size() > room || header.body_size() < header.prefix();
}

}  // namespace shmstream::engine
