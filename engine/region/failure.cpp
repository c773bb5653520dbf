#include "engine/region/failure.h"

#include <fmt/format.h>

#include <array>

namespace shmstream {

std::string_view to_string(Errc code) {
  constexpr std::array<std::string_view, 17> names{"invalid_argument",
                                                   "not_found",
                                                   "no_group",
                                                   "exists",
                                                   "id_too_small",
                                                   "id_exhausted",
                                                   "full",
                                                   "limit",
                                                   "gap",
                                                   "gone",
                                                   "mismatch",
                                                   "busy",
                                                   "damaged",
                                                   "version",
                                                   "permission",
                                                   "io",
                                                   "timeout"};
  static_assert(names.size() == static_cast<std::size_t>(Errc::timeout));
  const auto index = static_cast<std::size_t>(code) - 1;
  return index < names.size() ? names[index] : "unknown";
}

namespace engine {

std::string quote(std::string_view text) {
  constexpr std::size_t longest = 300;
  return fmt::format("{:?}{}", text.substr(0, longest), text.size() > longest ? "..." : "");
}

std::string format_bytes(std::uint64_t bytes) {
  constexpr std::array<std::string_view, 5> units{"bytes", "KiB", "MiB", "GiB", "TiB"};
  auto amount = static_cast<double>(bytes);
  std::size_t unit = 0;
  for (; amount >= 1024 && unit + 1 < units.size(); ++unit) amount /= 1024;
  return fmt::format("{:.4g} {}", amount, units[unit]);
}

void fail(std::string_view name, Errc code, std::string_view cause) {
  throw Error(code, fmt::format("stream {}: {}", quote(name), cause));
}

}  // namespace engine
}  // namespace shmstream
