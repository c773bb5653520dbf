#include "tools/shmctl/cli/suggest.h"

#include <fmt/core.h>

#include <algorithm>
#include <cctype>
#include <numeric>
#include <vector>

namespace shmctl {
namespace {

constexpr std::size_t most_slips = 2;

bool same_letter(char left, char right) {
  return std::tolower(static_cast<unsigned char>(left)) ==
         std::tolower(static_cast<unsigned char>(right));
}

/// How many letters were added, dropped, changed, or swapped with a neighbour.
std::size_t slips_between(std::string_view typed, std::string_view meant) {
  std::vector<std::size_t> row(meant.size() + 1);
  std::iota(row.begin(), row.end(), 0);
  std::vector<std::size_t> above = row;
  std::vector<std::size_t> two_above = row;
  for (std::size_t i = 1; i <= typed.size(); ++i) {
    two_above.swap(above);
    above.swap(row);
    row[0] = i;
    for (std::size_t j = 1; j <= meant.size(); ++j) {
      const std::size_t changed = same_letter(typed[i - 1], meant[j - 1]) ? 0 : 1;
      row[j] = std::min({above[j] + 1, row[j - 1] + 1, above[j - 1] + changed});
      if (i > 1 && j > 1 && same_letter(typed[i - 1], meant[j - 2]) &&
          same_letter(typed[i - 2], meant[j - 1])) {
        row[j] = std::min(row[j], two_above[j - 2] + 1);
      }
    }
  }
  return row.back();
}

}  // namespace

std::string did_you_mean(std::string_view word, std::span<const std::string> known) {
  const std::string* best = nullptr;
  std::size_t fewest = std::min(most_slips, word.size() / 2) + 1;
  for (const std::string& candidate : known) {
    if (word.size() > candidate.size() + most_slips) continue;
    const bool cut_short = word.size() > 2 && candidate.starts_with(word);
    const std::size_t slips = cut_short ? 1 : slips_between(word, candidate);
    if (slips < fewest) {
      fewest = slips;
      best = &candidate;
    }
  }
  return best == nullptr ? "" : fmt::format("; did you mean '{}'?", *best);
}

}  // namespace shmctl
