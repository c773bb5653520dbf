#pragma once

#include "harness/metrics.h"
#include "harness/system.h"

#include <algorithm>
#include <functional>
#include <span>
#include <string_view>

namespace shmbench {

/// Makes one run, checks its count and checksum, and returns what it measured.
using Trial = std::function<Metrics()>;

/// The part of a System that a workload drives.
enum class Needs : std::uint8_t { transport, journal, backlog, store };

struct Workload {
  std::string_view name;
  std::string_view summary;
  Needs needs;
  /// Does what the runs share, such as loading a store.
  Trial (*prepare)(const System&, const Spec&);
  /// Sets what defines the workload, over the user's options.
  void (*define)(Spec&);
  /// The options that it heeds, besides those that all do.
  std::string_view options;
};

std::span<const Workload> workloads();

/// Why `system` sits this one out, or empty.
std::string_view unfit(const System& system, const Workload& workload, const Spec& spec);

// Between processes.
Metrics run_flood(const System& system, const Spec& spec);
Metrics run_bursts(const System& system, const Spec& spec);
Metrics run_ping_pong(const System& system, const Spec& spec);
Metrics run_paced(const System& system, const Spec& spec);

// On a journal.
Metrics run_durable(const System& system, const Spec& spec);
Metrics run_append_sync(const System& system, const Spec& spec);
Trial prepare_replay(const System& system, const Spec& spec);

// On a store.
Trial prepare_seek(const System& system, const Spec& spec);
Trial prepare_reopen(const System& system, const Spec& spec);
Metrics run_memory(const System& system, const Spec& spec);

inline constexpr std::size_t batch_entries = 64;

/// How many entries to pass in one call. For Redis it is the depth of the pipeline.
inline std::size_t hand_size(const Spec& spec) {
  return spec.batch ? batch_entries : std::clamp<std::size_t>(mib / spec.size, 1, Deck::max_hand);
}

/// Shuts a journal down and loses what a reboot loses.
void reboot(Journal& journal, const Setting& setting);

}  // namespace shmbench
