// The C API's calls on IDs and on a whole stream.

#include <fmt/core.h>

#include "engine/bindings/c/boundary.h"
#include "engine/region/failure.h"

namespace shmstream::c_api {
namespace {

std::optional<std::uint64_t> unless_zero(std::uint64_t value) {
  return value == 0 ? std::nullopt : std::optional{value};
}

std::string or_empty(const char* text) { return text == nullptr ? "" : text; }

Options options_of(const shmstream_options* given) {
  Options options;
  if (given == nullptr) return options;
  options.storage = choose(given->storage, "storage", {Storage::durable, Storage::memory});
  options.retain = choose(given->retain, "retain", {Retain::all, Retain::consumed, Retain::latest});
  options.memory = unless_zero(given->memory);
  options.state_memory = unless_zero(given->state_memory);
  options.limits.max_len = unless_zero(given->max_len);
  options.limits.max_bytes = unless_zero(given->max_bytes);
  if (given->max_age_ms != 0) options.limits.max_age = Millis{given->max_age_ms};
  if (given->mode != 0) options.mode = given->mode;
  options.owner_group = or_empty(given->owner_group);
  options.location = {or_empty(given->dir), or_empty(given->data_dir)};
  options.create = choose(given->create, "create", {Create::never, Create::exclusive})
                       .value_or(Create::if_missing);
  options.prefault = given->prefault;
  options.checkpoint = !given->no_checkpoint;
  if (given->append_timeout_ns != 0) options.append_timeout = timeout_of(given->append_timeout_ns);
  return options;
}

Id bound_or(const shmstream_id* id, Id otherwise) {
  return id == nullptr ? otherwise : from_c(*id);
}

}  // namespace

extern "C" {
#pragma GCC visibility push(default)

// version() views a string literal, so a NUL follows it.
const char* shmstream_version() { return version().data(); }

shmstream_status shmstream_id_parse(const char* text, shmstream_id* id) {
  return guarded([&] { give(id, to_c(Id::parse(required(text, "the text")))); });
}

char* shmstream_id_format(shmstream_id id, char* text) {
  *fmt::format_to(text, "{}-{}", id.ms, id.seq) = '\0';
  return text;
}

shmstream_status shmstream_open(const char* name, const shmstream_options* options,
                                shmstream_stream** stream) {
  return open_handle(stream, [&] {
    const Options chosen = options_of(options);
    return shmstream_stream{Stream::open(required(name, "the name"), chosen),
                            chosen.append_timeout};
  });
}

void shmstream_close(shmstream_stream* stream) { delete stream; }

shmstream_status shmstream_remove(const char* name, const shmstream_options* options) {
  return guarded([&] {
    if (!Stream::remove(required(name, "the name"), options_of(options).location)) {
      engine::fail(name, Errc::not_found, "there is no such stream");
    }
  });
}

shmstream_status shmstream_length(const shmstream_stream* stream, uint64_t* length) {
  return guarded([&] { give(length, stream_of(stream).length()); });
}

shmstream_status shmstream_top_id(const shmstream_stream* stream, shmstream_id* id) {
  return guarded([&] { give(id, to_c(stream_of(stream).top_id())); });
}

shmstream_status shmstream_range(const shmstream_stream* stream, const shmstream_id* first,
                                 const shmstream_id* last, size_t max, shmstream_batch* batch) {
  return guarded([&] {
    shmstream_batch& result = emptied(batch);
    result.hold(
        stream_of(stream).range(bound_or(first, Id::min()), bound_or(last, Id::max()), max));
  });
}

shmstream_status shmstream_reverse_range(const shmstream_stream* stream, const shmstream_id* last,
                                         const shmstream_id* first, size_t max,
                                         shmstream_batch* batch) {
  return guarded([&] {
    shmstream_batch& result = emptied(batch);
    result.hold(stream_of(stream).reverse_range(bound_or(last, Id::max()),
                                                bound_or(first, Id::min()), max));
  });
}

shmstream_status shmstream_trim_to(const shmstream_stream* stream, uint64_t max_len,
                                   uint64_t* removed) {
  return guarded([&] { give(removed, stream_of(stream).trim({.max_len = max_len})); });
}

shmstream_status shmstream_trim_below(const shmstream_stream* stream, shmstream_id min_id,
                                      uint64_t* removed) {
  return guarded([&] { give(removed, stream_of(stream).trim({.min_id = from_c(min_id)})); });
}

shmstream_status shmstream_erase(const shmstream_stream* stream, shmstream_id id) {
  return guarded([&] {
    const Id entry = from_c(id);
    if (stream_of(stream).erase({&entry, 1}).front() != Deletion::deleted) {
      engine::fail(stream->stream.name(), Errc::not_found, "it has no entry " + entry.str());
    }
  });
}

shmstream_status shmstream_wait_durable(const shmstream_stream* stream, shmstream_id id,
                                        int64_t timeout_ns) {
  return guarded([&] {
    return stream_of(stream).wait_durable(from_c(id), timeout_of(timeout_ns))
               ? SHMSTREAM_OK
               : fail(SHMSTREAM_TIMEOUT, "the entry was not durable within the timeout");
  });
}

shmstream_status shmstream_sync(const shmstream_stream* stream, int64_t timeout_ns) {
  return guarded([&] { stream_of(stream).sync(timeout_of(timeout_ns)); });
}

#pragma GCC visibility pop
}  // extern "C"
}  // namespace shmstream::c_api
