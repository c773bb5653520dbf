#pragma once

// What crosses between C and C++: handles, values and errors.

#include <shmstream/shmstream.h>
#include <shmstream/shmstream_c.h>

#include <initializer_list>
#include <optional>
#include <string>
#include <type_traits>
#include <variant>
#include <vector>

struct shmstream_stream {
  shmstream::Stream stream;
  shmstream::Timeout append_timeout;
};

struct shmstream_source {
  std::variant<shmstream::Reader, shmstream::Consumer> handle;
};

struct shmstream_batch {
  void hold(shmstream::Batch next) {
    if (listing.size() < next.size()) listing.resize(next.size());
    batch = std::move(next);
    listed = 0;
    missed = 0;
  }

  shmstream::Batch batch;
  std::uint64_t missed = 0;
  /// The entries at addresses that last, once the caller has asked for one. The room is kept.
  mutable std::vector<shmstream::Entry> listing;
  mutable std::size_t listed = 0;
};

namespace shmstream::c_api {

/// Records this thread's message and returns `status`.
shmstream_status fail(shmstream_status status, const char* message) noexcept;
/// The same for the exception that is being handled.
shmstream_status fail_with_exception() noexcept;

/// Runs `body`, which may return a status, and lets no exception through to C.
template <typename Body>
shmstream_status guarded(const Body& body) {
  try {
    if constexpr (std::is_void_v<decltype(body())>) {
      body();
      return SHMSTREAM_OK;
    } else {
      return body();
    }
  } catch (const std::exception&) {  // Not `...`: pthread_cancel must go on unwinding.
    return fail_with_exception();
  }
}

[[noreturn]] void refuse_null(const char* name);

/// A pointer that the caller had to give.
template <typename T>
T* required(T* pointer, const char* name) {
  if (pointer == nullptr) refuse_null(name);
  return pointer;
}

/// Stores the handle that `make` returns, or NULL on failure, so that closing it is always safe.
template <typename Handle, typename Make>
shmstream_status open_handle(Handle** result, const Make& make) {
  return guarded([&] {
    *required(result, "the place for the handle") = nullptr;
    *result = new Handle(make());
  });
}

/// Stores a result if the caller wants it.
template <typename T>
void give(T* result, const std::type_identity_t<T>& value) {
  if (result != nullptr) *result = value;
}

/// One of a C enumeration's values, which count from 1. Zero, the default, gives nothing.
template <typename T>
std::optional<T> choose(int value, const char* name, std::initializer_list<T> choices) {
  if (value == 0) return std::nullopt;
  if (value < 0 || static_cast<std::size_t>(value) > choices.size()) {
    throw Error(Errc::invalid_argument,
                std::to_string(value) + " is not a value of the option " + name);
  }
  return choices.begin()[value - 1];
}

inline const Stream& stream_of(const shmstream_stream* stream) {
  return required(stream, "the stream")->stream;
}

/// The caller's batch, emptied for the next result.
inline shmstream_batch& emptied(shmstream_batch* batch) {
  required(batch, "the batch")->hold({});
  return *batch;
}

inline Id from_c(shmstream_id id) { return {id.ms, id.seq}; }
inline shmstream_id to_c(Id id) { return {id.ms, id.seq}; }
inline shmstream_bytes to_c(std::string_view bytes) { return {bytes.data(), bytes.size()}; }
inline Timeout timeout_of(std::int64_t ns) { return ns < 0 ? forever : Timeout{ns}; }

inline From position_of(const shmstream_id* after) {
  if (after == SHMSTREAM_FROM_END) return From::end();
  return after == nullptr ? From::start() : From::after(from_c(*after));
}

inline Wait wait_of(const shmstream_source_options& options) {
  return choose(options.wait, "wait", {Wait::spin, Wait::sleep}).value_or(Wait::adaptive);
}

}  // namespace shmstream::c_api
