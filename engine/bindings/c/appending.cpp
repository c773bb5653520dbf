// The C API's producer.

#include <span>
#include <vector>

#include "engine/bindings/c/boundary.h"
#include "engine/bindings/full.h"

struct shmstream_producer {
  shmstream_stream opened;
  shmstream::Producer producer;
  std::optional<shmstream::Reservation> reservation{};

  // Kept between calls, so that a steady producer allocates nothing.
  std::vector<shmstream::Field> fields{};
  std::vector<shmstream::Payload> payloads{};
  std::vector<shmstream::Id> ids{};
};

namespace shmstream::c_api {
namespace {

shmstream_producer& producer_of(shmstream_producer* producer) {
  return *required(producer, "the producer");
}

[[noreturn]] void refuse(shmstream_bytes bytes) {
  throw Error(Errc::invalid_argument,
              bytes.data == nullptr ? "the data is NULL" : "a size is negative");
}

std::string_view view_of(shmstream_bytes bytes) {
  // Payload takes the top bit of a size to mean a list of fields.
  if (bytes.data == nullptr || bytes.size > PTRDIFF_MAX) [[unlikely]] {
    if (bytes.size == 0) return "";
    refuse(bytes);
  }
  return {static_cast<const char*>(bytes.data), bytes.size};
}

/// Room for `count` items, with whatever they held before.
template <typename T>
std::span<T> scratch(std::vector<T>& items, std::size_t count) {
  if (items.size() < count) items.resize(count);
  return {items.data(), count};
}

Payload convert_fields(const shmstream_field* given, std::span<Field> fields) {
  for (Field& field : fields) {
    field = {view_of(given->name), view_of(given->value)};
    ++given;
  }
  return std::span<const Field>{fields};
}

// The C++ form of `given`. It lasts until the next call.

Payload convert(shmstream_producer& self, const shmstream_payload& given) {
  if (given.fields == nullptr) return view_of(given.data);
  return convert_fields(given.fields, scratch(self.fields, given.field_count));
}

std::span<const Payload> convert(shmstream_producer& self,
                                 std::span<const shmstream_payload> given) {
  const std::span<Payload> payloads = scratch(self.payloads, given.size());
  std::size_t at = 0;
  for (; at < given.size() && given[at].fields == nullptr; ++at) {
    payloads[at] = view_of(given[at].data);
  }

  std::size_t field_count = 0;
  for (const shmstream_payload& payload : given.subspan(at)) {
    if (payload.fields != nullptr &&
        __builtin_add_overflow(field_count, payload.field_count, &field_count)) {
      throw std::length_error("fields");
    }
  }
  for (std::span<Field> room = scratch(self.fields, field_count); at < given.size(); ++at) {
    const auto& [data, fields, count] = given[at];
    payloads[at] = fields == nullptr ? view_of(data) : convert_fields(fields, room.first(count));
    if (fields != nullptr) room = room.subspan(count);
  }
  return payloads;
}

}  // namespace

extern "C" {
#pragma GCC visibility push(default)

shmstream_status shmstream_producer_open(const shmstream_stream* stream,
                                         shmstream_producer** producer) {
  return open_handle(producer, [&] {
    Producer opened = stream_of(stream).producer();
    return shmstream_producer{*stream, std::move(opened)};
  });
}

void shmstream_producer_close(shmstream_producer* producer) { delete producer; }

shmstream_status shmstream_append(shmstream_producer* producer, const void* data, size_t size,
                                  shmstream_id* id) {
  return guarded([&] {
    give(id, to_c(producer_of(producer).producer.append(view_of({data, size}))));
  });
}

shmstream_status shmstream_append_fields(shmstream_producer* producer,
                                         const shmstream_field* fields, size_t count,
                                         shmstream_id* id) {
  return guarded([&] {
    auto& self = producer_of(producer);
    const shmstream_payload payload{{}, required(fields, "the list of fields"), count};
    give(id, to_c(self.producer.append(convert(self, payload))));
  });
}

shmstream_status shmstream_try_append(shmstream_producer* producer, shmstream_payload payload,
                                      const shmstream_id* exact_id, int64_t timeout_ns,
                                      shmstream_id* id) {
  return guarded([&] {
    auto& self = producer_of(producer);
    const NewId wanted = exact_id == nullptr ? NewId{} : NewId{from_c(*exact_id)};
    const auto got =
        self.producer.try_append(convert(self, payload), wanted, timeout_of(timeout_ns));
    if (!got) return fail(SHMSTREAM_FULL, bindings::full_error(self.opened.stream).what());
    give(id, to_c(*got));
    return SHMSTREAM_OK;
  });
}

shmstream_status shmstream_append_once(shmstream_producer* producer, shmstream_payload payload,
                                       const char* producer_name, shmstream_bytes key,
                                       shmstream_id* id, bool* duplicate) {
  return guarded([&] {
    auto& self = producer_of(producer);
    const Appended result = self.producer.append_once(
        convert(self, payload), {required(producer_name, "the producer's name"), view_of(key)});
    give(id, to_c(result.id));
    give(duplicate, result.duplicate);
  });
}

shmstream_status shmstream_append_batch(shmstream_producer* producer,
                                        const shmstream_payload* payloads, size_t count,
                                        shmstream_id* ids, size_t* appended) {
  give(appended, 0);
  return guarded([&] {
    auto& self = producer_of(producer);
    if (count == 0) return;
    const auto batch = convert(self, std::span{required(payloads, "the list of payloads"), count});
    // The timeout is for each wait, so that a long batch can follow a slow consumer.
    for (std::size_t done = 0; done < count;) {
      const std::span<Id> given = scratch(self.ids, ids == nullptr ? 0 : count - done);
      const std::size_t more =
          self.producer.try_append_batch(batch.subspan(done), given, self.opened.append_timeout);
      if (more == 0) throw bindings::full_error(self.opened.stream);
      for (std::size_t i = 0; ids != nullptr && i < more; ++i) ids[done + i] = to_c(given[i]);
      give(appended, done += more);
    }
  });
}

shmstream_status shmstream_reserve(shmstream_producer* producer, size_t size, void** data) {
  return guarded([&] {
    auto& self = producer_of(producer);
    *required(data, "the place for the pointer") = nullptr;
    self.reservation = self.producer.reserve(size);
    *data = self.reservation->bytes().data();
  });
}

shmstream_status shmstream_commit(shmstream_producer* producer, size_t size, shmstream_id* id) {
  return guarded([&] {
    auto& reservation = producer_of(producer).reservation;
    if (!reservation) {
      throw Error(Errc::invalid_argument, "nothing is reserved: call shmstream_reserve first");
    }
    give(id, to_c(reservation->commit(size)));
    reservation.reset();
  });
}

void shmstream_cancel(shmstream_producer* producer) {
  if (producer != nullptr) producer->reservation.reset();
}

#pragma GCC visibility pop
}  // extern "C"
}  // namespace shmstream::c_api
