#pragma once

#include "harness/spec.h"
#include "systems/systems.h"
#include "workloads/workloads.h"

#include <cstddef>
#include <variant>
#include <vector>

namespace shmbench {

/// What the user asked for.
struct Request {
  const Workload* workload = nullptr;
  std::vector<NamedSystem> systems;
  /// One comparison for each size.
  std::vector<Spec> specs;
  std::size_t runs = 5;
  std::vector<int> cores;
  Nanos far_above{240};
  bool json = false;
};

/// Gives the request or, after printing help or a usage error, the exit status.
std::variant<Request, int> parse_command_line(int argc, const char* const* argv);

}  // namespace shmbench
