#include <fmt/compile.h>
#include <shmstream/id.h>

#include <charconv>
#include <ostream>

#include "engine/region/failure.h"

namespace shmstream {
namespace {

bool parse_part(std::string_view text, std::uint64_t& part) {
  const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), part);
  return error == std::errc{} && end == text.data() + text.size();
}

}  // namespace

std::optional<Id> Id::try_parse(std::string_view text, std::uint64_t missing_seq) {
  const std::size_t dash = text.find('-');
  Id id{0, missing_seq};
  const bool good = parse_part(text.substr(0, dash), id.ms) &&
                    (dash == std::string_view::npos || parse_part(text.substr(dash + 1), id.seq));
  return good ? std::optional{id} : std::nullopt;
}

Id Id::parse(std::string_view text, std::uint64_t missing_seq) {
  if (const std::optional<Id> id = try_parse(text, missing_seq)) return *id;
  throw Error(
      Errc::invalid_argument,
      fmt::format(
          "{} is not an ID: that is one or two unsigned 64-bit numbers, such as 1700000000000-0",
          engine::quote(text)));
}

std::string Id::str() const { return fmt::format(FMT_COMPILE("{}-{}"), ms, seq); }

std::ostream& operator<<(std::ostream& out, Id id) { return out << id.str(); }

}  // namespace shmstream
