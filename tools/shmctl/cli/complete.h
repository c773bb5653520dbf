#pragma once

#include <span>
#include <string>
#include <vector>

#include "tools/shmctl/cli/verb.h"

namespace shmctl {

/// What may follow the words typed so far.
struct Completion {
  std::vector<std::string> words;
  bool files = false;
};

Completion complete(std::span<const std::string> typed, VerbTable verbs,
                    const std::vector<std::string>& redis_commands);

}  // namespace shmctl
