#pragma once

#include <fmt/core.h>
#include <shmstream/error.h>
#include <shmstream/id.h>

#include <cstdint>
#include <string>
#include <string_view>
#include <system_error>

namespace shmstream::engine {

/// A user's text in quotes, with nothing left in it that a terminal would act on.
std::string quote(std::string_view text);
/// Such as "32 MiB".
std::string format_bytes(std::uint64_t bytes);

/// Throws an Error about the stream `name`.
[[noreturn]] void fail(std::string_view name, Errc code, std::string_view cause);

/// Runs `body`, turning a failed system call into an Error about the stream `name`.
template <class Body>
decltype(auto) with_system_errors(std::string_view name, Body&& body) {
  try {
    return body();
  } catch (const std::system_error& error) {
    const bool refused = error.code() == std::errc::permission_denied ||
                         error.code() == std::errc::operation_not_permitted;
    if (!refused) fail(name, Errc::io, error.what());
    fail(name, Errc::permission,
         fmt::format("{}; to share a stream between users, create it with a mode and a group",
                     error.what()));
  }
}

}  // namespace shmstream::engine
