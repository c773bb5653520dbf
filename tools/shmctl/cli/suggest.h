#pragma once

#include <span>
#include <string>
#include <string_view>

namespace shmctl {

/// "; did you mean 'tail'?" for the known word that `word` is likely a slip for, or else nothing.
std::string did_you_mean(std::string_view word, std::span<const std::string> known);

}  // namespace shmctl
