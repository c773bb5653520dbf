#pragma once

#include <shmstream/error.h>
#include <shmstream/stream.h>

namespace shmstream::bindings {

/// The error for a `try_` append that found no room. Neither C nor Python has an empty result that
/// a caller cannot overlook, so both report it as a failure.
Error full_error(const Stream& stream);

}  // namespace shmstream::bindings
