#include <new>

#include "engine/bindings/c/boundary.h"

namespace shmstream::c_api {
namespace {

static_assert(SHMSTREAM_INVALID_ARGUMENT == static_cast<int>(Errc::invalid_argument) &&
                  SHMSTREAM_TIMEOUT == static_cast<int>(Errc::timeout),
              "shmstream_status must number its errors as Errc does");

thread_local std::string last_message;

}  // namespace

shmstream_status fail(shmstream_status status, const char* message) noexcept {
  try {
    last_message = message;
  } catch (const std::bad_alloc&) {
    last_message = "out of memory";  // Short enough to need no allocation.
  }
  return status;
}

void refuse_null(const char* name) {
  throw Error(Errc::invalid_argument, std::string{name} + " is NULL");
}

shmstream_status fail_with_exception() noexcept {
  try {
    throw;
  } catch (const Error& error) {
    return fail(static_cast<shmstream_status>(error.code()), error.what());
  } catch (const std::bad_alloc&) {
    return fail(SHMSTREAM_NO_MEMORY, "out of memory");
  } catch (const std::length_error&) {
    return fail(SHMSTREAM_INVALID_ARGUMENT, "a count is larger than memory can hold");
  } catch (const std::exception& error) {
    return fail(SHMSTREAM_IO, error.what());
  }
}

}  // namespace shmstream::c_api

const char* shmstream_error_message() { return shmstream::c_api::last_message.c_str(); }
