#pragma once

// An entry as it is stored, in a segment and on disk. Its offset is that of its body, a multiple of
// eight, and the next record's is stride() further on.
//
//   | header (4) | body: a Keyprint if keyed, then the payload |
//
// The payload is plain bytes, or names and values that each follow their length. In a segment a
// large record has a stub in its place: the payload's size, then the blocks that hold it, four
// bytes each.

#include <shmstream/batch.h>
#include <shmstream/producer.h>

#include <cstddef>
#include <cstdint>
#include <cstring>
#include <string_view>

#include "engine/region/position.h"
#include "shm/directory.h"

namespace shmstream::engine {

template <class T>
T load_bytes(const void* from) {
  T value;
  std::memcpy(&value, from, sizeof value);
  return value;
}

template <class T>
void store_bytes(void* to, const T& value) {
  std::memcpy(to, &value, sizeof value);
}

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

inline constexpr std::size_t longest_inline_copy = 128;

template <std::size_t Width>
[[gnu::always_inline]] inline void copy_both_ends(std::byte* to, const char* from,
                                                  std::size_t size) {
  std::memcpy(to, from, Width);
  std::memcpy(to + size - Width, from + size - Width, Width);
}

/// Copies a payload. Short ones, where a call would cost more than the copy, stay inline.
[[gnu::always_inline]] inline void copy_bytes(std::byte* to, const char* from, std::size_t size) {
  if (size > 64) {
    if (size > longest_inline_copy) {
      std::memcpy(to, from, size);
    } else {
      copy_both_ends<64>(to, from, size);
    }
  } else if (size > 32) [[likely]] {
    copy_both_ends<32>(to, from, size);
  } else if (size >= 16) {
    copy_both_ends<16>(to, from, size);
  } else if (size >= 8) {
    copy_both_ends<8>(to, from, size);
  } else if (size >= 4) {
    copy_both_ends<4>(to, from, size);
  } else if (size >= 2) {
    copy_both_ends<2>(to, from, size);
  } else if (size == 1) {
    std::memcpy(to, from, 1);
  }
}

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
      for (const Field& field : payload.fields())
        size_ += measure(field.name) + measure(field.value);
    }
  }

  [[nodiscard]] std::size_t size() const { return size_; }
  [[nodiscard]] std::uint32_t flags() const {
    return payload_.plain() ? 0 : RecordHeader::has_fields;
  }
  /// A list of no fields.
  [[nodiscard]] bool hollow() const { return size_ == 0 && !payload_.plain(); }

  /// Passes the stored bytes to `put(data, size)`, piece by piece.
  template <class Put>
  [[gnu::always_inline]] void emit(Put&& put) const {
    if (payload_.plain()) return put(payload_.bytes().data(), size_);
    const auto text = [&](std::string_view bytes) __attribute__((always_inline)) {
      const auto length = static_cast<std::uint32_t>(bytes.size());
      const auto first =
          static_cast<char>(std::min<std::uint32_t>(length, FieldIterator::long_length));
      put(&first, 1);
      if (length >= FieldIterator::long_length)
        put(reinterpret_cast<const char*>(&length), sizeof length);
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
  static std::size_t measure(std::string_view text) {
    return text.size() + (text.size() < FieldIterator::long_length ? 1 : 5);
  }

  Payload payload_;
  std::size_t size_ = 0;
};

/// The engine's way into Entry and Batch.
struct Access {
  /// `header` is not that of a stub, and a keyed body is long enough for its Keyprint.
  [[gnu::always_inline]] static void set(Entry& entry, Id id, Position position,
                                         const std::byte* body, RecordHeader header) {
    static_assert(Entry::has_fields == RecordHeader::has_fields);
    entry.id_.ms = id.ms;
    entry.id_.seq = id.seq;
    entry.bytes_ = reinterpret_cast<const char*>(body) + header.prefix();
    entry.position_ = ordinal(position);
    entry.header_ = header.bits - header.prefix();
    entry.deliveries_ = 1;
  }
  static void set_deleted(Entry& entry, Id id, Position position) {
    set(entry, id, position, nullptr, {Entry::no_data});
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

  static Batch batch(Loan* loan, std::span<const Entry> entries, std::uint64_t missed) {
    Batch result;
    result.loan_ = loan;
    result.entries_ = entries;
    result.missed_ = missed;
    return result;
  }
};

/// Whether a record's body is too short for its flags, or runs past the `room` that it has.
inline bool malformed(RecordHeader header, std::size_t room) {
  return header.body_size() > room || header.body_size() < header.prefix();
}

}  // namespace shmstream::engine
