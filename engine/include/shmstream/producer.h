#pragma once

#include <shmstream/entry.h>
#include <shmstream/export.h>
#include <shmstream/id.h>

#include <cstddef>
#include <cstdint>
#include <initializer_list>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

namespace shmstream {

namespace engine {
class Appender;
}

/// What to append: plain bytes, which read back as the field `data`, or a list of fields.
/// Like a string_view, it refers to the caller's memory.
class Payload {
 public:
  Payload() = default;
  Payload(std::string_view bytes) : items_(bytes.data()), size_(bytes.size()) {}
  Payload(const char* text) : Payload(std::string_view{text}) {}
  Payload(const std::string& bytes) : Payload(std::string_view{bytes}) {}
  template <std::size_t Extent>
  Payload(std::span<const std::byte, Extent> bytes) : items_(bytes.data()), size_(bytes.size()) {}
  Payload(std::span<const Field> fields) : items_(fields.data()), size_(fields.size() | list) {}
  Payload(const std::vector<Field>& fields) : Payload(std::span<const Field>{fields}) {}
  Payload(std::initializer_list<Field> fields)
      : Payload(std::span<const Field>{fields.begin(), fields.size()}) {}

  [[nodiscard]] bool plain() const { return (size_ & list) == 0; }
  [[nodiscard]] std::string_view bytes() const { return {static_cast<const char*>(items_), size_}; }
  [[nodiscard]] std::span<const Field> fields() const {
    return {static_cast<const Field*>(items_), size_ & ~list};
  }

 private:
  static constexpr std::size_t list = ~(~std::size_t{0} >> 1U);

  const void* items_ = "";
  std::size_t size_ = 0;
};

/// How a new entry gets its ID. The default is Redis's `*`: the wall-clock millisecond.
struct NewId {
  enum class Kind : std::uint8_t { generated, in_millisecond, exact };

  NewId() = default;
  NewId(Id exactly) : kind(Kind::exact), id(exactly) {}
  /// Redis's `ms-*`.
  static NewId in_millisecond(std::uint64_t ms) {
    NewId result{Id{ms, 0}};
    result.kind = Kind::in_millisecond;
    return result;
  }

  Kind kind = Kind::generated;
  Id id;
};

/// Names an idempotent append. Within the stream's dedup window it lands only once.
struct DedupKey {
  std::string_view producer;
  /// Left out, it is derived from the entry's fields, whatever their order.
  std::optional<std::string_view> key{};
};

struct Appended {
  Id id;
  /// True when the key was known: nothing was appended, and `id` is the earlier entry's.
  bool duplicate = false;
};

/// Room for one plain entry, to fill in place. It has no place in the order until commit(), so it
/// delays nobody. Dropping it appends nothing. Its producer must outlive it, and refuses other
/// appends meanwhile.
class SHMSTREAM_API [[nodiscard]] Reservation {
 public:
  Reservation(Reservation&& other) noexcept;
  Reservation& operator=(Reservation&& other) noexcept;
  Reservation(const Reservation&) = delete;
  Reservation& operator=(const Reservation&) = delete;
  ~Reservation();

  /// Aligned to 8 bytes. Its first contents are unspecified.
  [[nodiscard]] std::span<std::byte> bytes() const { return bytes_; }

  /// Appends all of the bytes, or the first `size`. After Errc::full it can be called again.
  Id commit() { return commit(bytes_.size()); }
  Id commit(std::size_t size, NewId id = {});

 private:
  friend class Producer;
  Reservation(engine::Appender* appender, std::span<std::byte> bytes)
      : appender_(appender), bytes_(bytes) {}

  engine::Appender* appender_;
  std::span<std::byte> bytes_;
};

/// Appends to a stream. Cheap, move-only, for one thread at a time.
///
/// With no room, the plain calls wait for Options::append_timeout and then throw Errc::full. The
/// `try_` calls wait for their own timeout and then return nothing.
class SHMSTREAM_API Producer {
 public:
  Producer(Producer&&) noexcept;
  Producer& operator=(Producer&&) noexcept;
  ~Producer();

  Id append(Payload payload);
  Id append(Payload payload, NewId id);
  [[nodiscard]] std::optional<Id> try_append(Payload payload, NewId id = {}, Timeout timeout = {});

  /// Appends unless the key is known. Retried after a kill at any point, it lands exactly once.
  Appended append_once(Payload payload, DedupKey key);
  [[nodiscard]] std::optional<Appended> try_append_once(Payload payload, DedupKey key,
                                                        Timeout timeout = {});

  /// Appends in order and returns the last ID. `ids`, unless empty, receives each entry's.
  /// A batch within StreamInfo::max_atomic_batch lands whole or not at all. A larger one lands in
  /// parts, and Errc::full says how many entries did.
  Id append_batch(std::span<const Payload> payloads, std::span<Id> ids = {});
  /// Returns how many of the first entries were appended.
  [[nodiscard]] std::size_t try_append_batch(std::span<const Payload> payloads,
                                             std::span<Id> ids = {}, Timeout timeout = {});

  Reservation reserve(std::size_t size);
  [[nodiscard]] std::optional<Reservation> try_reserve(std::size_t size, Timeout timeout = {});

 private:
  friend class Stream;
  explicit Producer(std::unique_ptr<engine::Appender> appender);

  std::unique_ptr<engine::Appender> appender_;
};

}  // namespace shmstream
