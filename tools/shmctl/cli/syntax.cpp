#include "tools/shmctl/cli/syntax.h"

#include <fmt/format.h>

#include "tools/text/units.h"
#include "tools/text/usage_error.h"

namespace shmctl {

Parameter& Syntax::argument(std::string_view value, std::string_view help, std::string& target) {
  Parameter& added =
      add(arguments, "", value, help, [&target](const std::string& text) { target = text; });
  added.required = true;
  return added;
}

Parameter& Syntax::argument(std::string_view value, std::string_view help,
                            std::vector<std::string>& target) {
  Parameter& added = add(arguments, "", value, help,
                         [&target](const std::string& text) { target.push_back(text); });
  added.repeated = true;
  return added;
}

void Syntax::flag(std::string_view names, std::string_view help, bool& target, bool given) {
  add(options, names, "", help, [&target, given](const std::string&) { target = given; });
}

std::size_t Syntax::index_of_choice(const std::vector<std::string>& words, std::string_view text) {
  const auto found = std::ranges::find(words, text);
  if (found == words.end()) {
    throw UsageError(fmt::format("'{}' is not one of {}", text, fmt::join(words, ", ")));
  }
  return static_cast<std::size_t>(found - words.begin());
}

Parameter& Syntax::add(std::vector<Parameter>& list, std::string_view names, std::string_view value,
                       std::string_view help, std::function<void(const std::string&)> set) {
  list.push_back({std::string{names}, std::string{value}, std::string{help}, std::move(set),
                  names.empty() ? "Arguments" : section_});
  return list.back();
}

std::uint64_t parse_count_within(std::string_view text, std::uint64_t least, std::uint64_t most) {
  const std::uint64_t count = parse_count(text);
  if (count < least) throw UsageError(fmt::format("{} is below the minimum of {}", text, least));
  if (count > most) throw UsageError(fmt::format("{} is above the maximum of {}", text, most));
  return count;
}

}  // namespace shmctl
