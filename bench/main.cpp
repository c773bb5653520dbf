// shmbench: runs one workload on several systems, and prints the medians for each placement.

#include "command_line.h"
#include "harness/comparison.h"
#include "harness/cores.h"
#include "harness/failure.h"
#include "harness/process.h"

#include <algorithm>
#include <cstdio>
#include <cstdlib>

namespace shmbench {
namespace {

std::vector<Contender> enlist(const Request& request, const Spec& spec) {
  std::vector<Contender> contenders;
  for (const auto& [name, describe] : request.systems) {
    const System system = describe();
    const std::string_view excuse =
        system.missing.empty() ? unfit(system, *request.workload, spec) : system.missing;
    if (!excuse.empty()) {
      fmt::print(stderr, "shmbench: skipped {}: {}\n", name, excuse);
      continue;
    }
    Spec own = spec;
    if (!system.streams) own.fields = 0;
    contenders.push_back({name, request.workload->prepare(system, own)});
  }
  return contenders;
}

// Every string here is a name from our own tables, so none needs escaping.
void print_json(const Request& request, const Spec& spec, const Result& result) {
  fmt::print(
      R"({{"system":"{}","workload":"{}","size":{},"placement":"{}","metric":"{}","value":{:.1f}}})"
      "\n",
      result.system, request.workload->name, spec.size, result.placement, result.metric,
      median(result.values));
}

void print_table(const Request& request, const Spec& spec, const std::vector<Result>& results) {
  fmt::print("{}, {} bytes\n{:<6}{:<17}{:<21}{:>12}{:>12}{:>12}{:>6}\n", request.workload->name,
             spec.size, "cores", "system", "metric", "median", "least", "most", "runs");
  for (const Result& result : results) {
    const auto [least, most] = std::ranges::minmax(result.values);
    fmt::print("{:<6}{:<17}{:<21}{:>12.0f}{:>12.0f}{:>12.0f}{:>6}\n", result.placement,
               result.system, result.metric, median(result.values), least, most,
               result.values.size());
  }
}

void serve(const Request& request) {
  catch_interrupts();
  choose_cores(request.cores);
  const Probe probe = [&]() -> std::string_view {
    return probe_cores() > request.far_above ? "far" : "near";
  };
  for (const Spec& spec : request.specs) {
    if (spec.durable() && in_memory(spec.data_dir)) {
      fmt::print(stderr, "shmbench: {} is in memory, so no disk is measured; see --data-dir\n",
                 spec.data_dir.string());
    }
    const auto results = compare(enlist(request, spec), request.runs, probe);
    if (request.json) {
      for (const Result& result : results) print_json(request, spec, result);
    } else if (!results.empty()) {
      print_table(request, spec, results);
    }
    checked(std::fflush(stdout), "write");
  }
}

}  // namespace
}  // namespace shmbench

int main(int argc, char** argv) {
  try {
    const auto parsed = shmbench::parse_command_line(argc, argv);
    if (const int* status = std::get_if<int>(&parsed)) return *status;
    shmbench::serve(std::get<shmbench::Request>(parsed));
    return EXIT_SUCCESS;
  } catch (const std::exception& error) {
    std::fprintf(stderr, "shmbench: %s\n", error.what());
    return EXIT_FAILURE;
  }
}
