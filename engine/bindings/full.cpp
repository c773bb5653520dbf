#include "engine/bindings/full.h"

#include <string>

#include "engine/region/failure.h"

namespace shmstream::bindings {

Error full_error(const Stream& stream) {
  const std::string cause = stream.info().full_because;
  return {Errc::full, fmt::format("stream {}: it is full: {}", engine::quote(stream.name()),
                                  cause.empty() ? "no room came within the timeout" : cause)};
}

}  // namespace shmstream::bindings
