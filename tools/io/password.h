#pragma once

#include <optional>
#include <string>

namespace shmctl {

/// The first line of the file at `path`, however an editor saved it, without blanks at its end.
/// With no path, the value of the environment's `variable`, unless that is missing or empty.
std::optional<std::string> read_password(const std::string& path, const char* variable);

}  // namespace shmctl
