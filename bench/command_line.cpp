#include "command_line.h"

#include <fmt/core.h>
#include <sched.h>
#include <CLI/CLI.hpp>

#include <algorithm>
#include <map>
#include <string>

namespace shmbench {
namespace {

constexpr int usage_status = 2;
constexpr const char* wide_group = "Options that some workloads take";

template <typename Table>
CLI::IsMember is_name_in(const Table& table) {
  std::vector<std::string> names;
  names.reserve(table.size());
  for (const auto& row : table) names.emplace_back(row.name);
  return CLI::IsMember(names);
}

template <typename Table>
const auto& row_named(const Table& table, std::string_view name) {
  return *std::ranges::find(table, name, &Table::value_type::name);
}

CLI::Range between(std::uint64_t least, std::uint64_t most) { return {least, most}; }

void add_seconds(CLI::App& app, const std::string& name, Nanos& time, const std::string& help) {
  using Seconds = std::chrono::duration<double>;
  app.add_option_function<double>(
         name, [&time](double seconds) { time = std::chrono::round<Nanos>(Seconds{seconds}); },
         help)
      ->check(CLI::Range(0.0, 600.0))
      ->default_str(fmt::format("{}", Seconds{time}.count()));
}

template <typename Enum>
CLI::Option* add_choice(CLI::App& app, const std::string& name, Enum& value,
                        const std::map<std::string, Enum>& choices, const std::string& help) {
  return app
      .add_option_function<std::string>(
          name, [&value, choices](const std::string& word) { value = choices.at(word); }, help)
      ->check(CLI::IsMember(choices));
}

void add_wide_options(CLI::App& app, Spec& spec) {
  app.option_defaults()->group(wide_group);
  app.add_option("--producers", spec.producers, "Producer processes")
      ->check(between(1, max_producers));
  app.add_option("--members", spec.members, "Processes in each group")
      ->check(between(1, max_members));
  app.add_option("--groups", spec.groups, "Groups, which each get every entry")
      ->check(between(1, max_groups));
  app.add_option("--read-max", spec.read_max, "The most entries in a read")->check(between(1, mib));
  add_choice(app, "--storage", spec.storage,
             {{"memory", Storage::memory}, {"durable", Storage::durable}}, "Default: memory");
  add_choice(app, "--wait", spec.wait,
             {{"adaptive", Wait::adaptive}, {"spin", Wait::spin}, {"sleep", Wait::sleep}},
             "Default: adaptive, but spin for `paced`");
  app.add_flag("--first-lap", spec.first_lap,
               "Time half a region of entries into untouched memory");
  app.add_option("--rate", spec.rate, "Entries a second")->check(between(1, 100'000'000));
  app.add_option("--entries", spec.entries, "Entries to load first")
      ->check(between(1, 1'000'000'000))
      ->default_str("");
}

std::string help_footer() {
  std::string text = "Workloads:\n";
  for (const Workload& workload : workloads()) {
    text += fmt::format("  {:<14}{}\n", workload.name, workload.summary);
    if (!workload.options.empty()) text += fmt::format("  {:<14}takes {}\n", "", workload.options);
  }
  return text +
         "\nExample:\n  shmbench --workload single --size 64 --systems shmstream,aeron --json";
}

/// An option that the workload would ignore is refused: the figure would not be the one asked for.
void refuse_unheeded(const CLI::App& app, const Workload& workload) {
  for (const CLI::Option* option : app.get_options()) {
    if (option->get_group() == wide_group && option->count() != 0 &&
        workload.options.find(option->get_name()) == std::string_view::npos) {
      throw CLI::ValidationError(option->get_name(),
                                 fmt::format("`{}` does not take it", workload.name));
    }
  }
}

}  // namespace

std::variant<Request, int> parse_command_line(int argc, const char* const* argv) {
  Request request;
  Spec spec;
  std::string workload;
  std::vector<std::uint64_t> sizes{spec.size};
  std::vector<std::string> names;
  Nanos::rep far_above = request.far_above.count();

  CLI::App app("Compares shmstream with its peers, across processes on two cores.", "shmbench");
  app.footer(help_footer());
  app.option_defaults()->always_capture_default();
  app.add_option("--workload", workload, "One of those below")
      ->required()
      ->check(is_name_in(workloads()).description(""));
  app.add_option("--size", sizes, "Payload bytes in an entry, such as 64 or 1K,1M")
      ->delimiter(',')
      ->transform(CLI::AsSizeValue(false).description(""))
      ->check(between(16, mib));
  app.add_option("--systems", names, "Default: all")
      ->delimiter(',')
      ->check(is_name_in(systems()))
      ->default_str("");
  app.add_flag("--json", request.json, "Print one JSON object a line");
  app.add_option("--fields", spec.fields, "Fields to spread the payload over; 0 is raw bytes")
      ->check(between(0, 1000));
  app.add_option("--region", spec.region, "A stream's `memory` setting")
      ->transform(CLI::AsSizeValue(false).description(""));
  app.add_option("--runs", request.runs, "Runs of each system")->check(between(1, 1000));
  add_seconds(app, "--duration", spec.duration, "Seconds that a run is timed for");
  add_seconds(app, "--warmup", spec.warmup, "Seconds before that");
  app.add_option("--data-dir", spec.data_dir, "A folder on the disk to measure")
      ->check(CLI::ExistingDirectory);
  app.add_option("--cores", request.cores, "Default: the first two that are allowed")
      ->delimiter(',')
      ->expected(2)
      ->check(CLI::Range(0, CPU_SETSIZE - 1))
      ->default_str("");
  app.add_option("--far-above", far_above,
                 "The cache-line round trip, in ns, that parts near from far");
  add_wide_options(app, spec);

  try {
    app.parse(argc, argv);
    request.workload = &row_named(workloads(), workload);
    refuse_unheeded(app, *request.workload);
  } catch (const CLI::ParseError& error) {
    return app.exit(error) == 0 ? 0 : usage_status;
  }

  request.far_above = Nanos{far_above};
  for (const NamedSystem& system : systems()) {
    if (names.empty() || std::ranges::count(names, system.name) != 0) {
      request.systems.push_back(system);
    }
  }
  for (const std::uint64_t size : sizes) {
    Spec& sized = request.specs.emplace_back(spec);
    sized.size = size;
    request.workload->define(sized);
    if (sized.traffic == Traffic::paced && app.count("--wait") == 0) sized.wait = Wait::spin;
  }
  return request;
}

}  // namespace shmbench
