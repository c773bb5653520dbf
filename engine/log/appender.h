#pragma once

#include <shmstream/producer.h>

#include <cstddef>
#include <cstdint>
#include <memory>
#include <optional>
#include <span>
#include <vector>

#include "engine/log/publisher.h"
#include "engine/log/record.h"
#include "engine/log/session.h"

namespace shmstream::engine {

/// A Producer's engine: turns payloads into records for the Publisher. Calls return nothing when
/// there is no room within the timeout.
class Appender {
 public:
  Appender(std::shared_ptr<Host> host, Timeout timeout);

  std::optional<Id> append(Payload payload, NewId how, Timeout timeout);

  /// The plain append: a generated ID, and Errc::full after the usual timeout.
  [[gnu::always_inline]] Id append(Payload payload) {
    // Short bytes need no call at all, and so no register has to be saved for one.
    if (!payload.plain()) return append_fields(payload.fields());
    if (payload.bytes().size() > longest_inline_copy) return append_long(payload.bytes());
    if (!repeat(Encoded(payload))) [[unlikely]] {
      return append_slowly(payload);
    }
    return announce();
  }

  std::optional<Appended> append_once(Payload payload, DedupKey key, Timeout timeout);
  /// Returns how many it appended, and the last ID.
  std::pair<std::size_t, Id> append_batch(std::span<const Payload> payloads, std::span<Id> ids,
                                          Timeout timeout);
  /// Raises the top ID.
  std::optional<Id> raise_top(Id id, Timeout timeout);

  std::optional<std::span<std::byte>> reserve(std::size_t size, Timeout timeout);
  std::optional<Id> commit(std::span<std::byte> bytes, NewId how, Timeout timeout);
  void abandon() noexcept;

  [[nodiscard]] Timeout timeout() const { return timeout_; }
  [[nodiscard]] const Region& region() const { return session_.region(); }
  /// Throws Errc::full, with the cause and then `detail`.
  [[noreturn]] void refuse_full(std::string_view detail = {});

 private:
  enum class Reserved : std::uint8_t { no, in_place, aside };

  [[nodiscard]] bool busy() const { return session_.forked() || reserved_ != Reserved::no; }

  [[gnu::always_inline]] void write_record(std::byte* body, const Encoded& encoded) const {
    publisher_.lines().keep_ahead(body, encoded.size() + RecordHeader::bytes);
    store_bytes(body - RecordHeader::bytes, encoded.header());
    encoded.write(body);
  }
  /// Writes the record of `payload`, which is plain, and of those after it that have its size.
  /// Returns the first that does not.
  const Payload* write_alike(std::byte*& body, const Payload* payload, const Payload* end) const;
  void write_run(std::byte* body, std::span<const Payload> payloads) const;

  [[gnu::always_inline]] bool repeat(const Encoded& encoded) {
    const auto write = [&](std::byte * body) __attribute__((always_inline)) {
      write_record(body, encoded);
      return true;
    };
    return publisher_.repeat(RunShape::of_one(encoded.header()), write);
  }

  /// The same for a batch of plain bytes, if it turns out that they all have one size.
  bool repeat(std::span<const Payload> payloads);

  [[gnu::always_inline]] Id announce() {
    if (publisher_.has_sleepers()) [[unlikely]] {
      return announce_slowly();
    }
    return publisher_.top();
  }
  [[gnu::noinline]] Id announce_slowly();
  // Each is compiled for its kind of payload alone.
  [[gnu::noinline]] Id append_long(std::string_view bytes);
  [[gnu::noinline]] Id append_fields(std::span<const Field> fields);
  Id append_any(Payload payload);
  [[gnu::noinline]] Id append_slowly(Payload payload);

  /// Publishes the run that `write(body)` makes, in whichever segment takes it.
  template <class Write>
  [[gnu::always_inline]] std::optional<Id> put(RunShape run, NewId how, shm::Deadline& deadline,
                                               Write&& write) {
    while (std::byte* body = publisher_.claim(run, how, deadline)) {
      write(body);
      if (const auto id = publisher_.publish(run, how, [] { return true; })) [[likely]] {
        return id;
      }
    }
    return std::nullopt;
  }

  /// Readies the handle for a call: after a fork, and not during a reservation.
  void begin_call();
  void check(const Encoded& encoded) const;
  void check_size(std::size_t size) const;
  /// The run that holds all of `payloads`, or an empty one if none can. It refuses a bad entry.
  [[nodiscard]] RunShape whole_of(std::span<const Payload> payloads) const;
  /// The first payloads of a batch that lands in parts. None if the very first is large.
  [[nodiscard]] RunShape part_of(std::span<const Payload> payloads) const;
  /// Appends one record that may be large, keyed or both.
  std::optional<Appended> append_special(const Encoded& encoded, const Keyprint* print, NewId how,
                                         shm::Deadline& deadline);

  std::shared_ptr<Host> host_;
  Session session_;
  Publisher publisher_;
  std::uint32_t max_run_bytes_;
  Reserved reserved_ = Reserved::no;
  Timeout timeout_;
  std::vector<std::uint32_t> stub_;
  /// Holds a reservation that is too large for a segment.
  std::vector<std::byte> aside_;
};

}  // namespace shmstream::engine
