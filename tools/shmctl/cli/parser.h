#pragma once

// Reads a command line into the variables that a Syntax binds. Mistakes throw UsageError.

#include <span>
#include <string>
#include <vector>

#include "tools/shmctl/cli/syntax.h"

namespace shmctl {

/// Reads the options before the first other word, and returns the words from that one on.
std::vector<std::string> parse_leading(const Syntax& syntax, std::span<const std::string> words);

/// Reads options and arguments in any order. Once `help` is set, nothing is required.
void parse_all(const Syntax& syntax, std::span<const std::string> words, const bool& help);

}  // namespace shmctl
