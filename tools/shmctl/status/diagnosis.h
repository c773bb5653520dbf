#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "tools/shmctl/status/status.h"

namespace shmctl {

struct Fix {
  std::string purpose;
  /// Ready to paste into a shell. Empty where no one command does it.
  std::string command{};
};

struct Finding {
  enum class Level : std::uint8_t {
    problem,  ///< Something is stuck, or data is at risk, now.
    warning,  ///< It may come to that.
    note,
  };

  Level level = Level::problem;
  /// A fixed word for scripts, such as "stream-full".
  std::string_view check;
  /// Empty for the host.
  std::string stream;
  std::string cause;
  std::vector<Fix> fixes{};
};

std::string_view to_string(Finding::Level level);

/// What is wrong with each stream, the gravest first.
std::vector<Finding> diagnose_streams(std::span<const StreamStatus> statuses,
                                      const shmstream::Location& location);

/// What is wrong with the two directories and the kernel's support.
std::vector<Finding> diagnose_host(std::span<const StreamStatus> statuses,
                                   const shmstream::Location& location);

}  // namespace shmctl
