#include "workloads/workloads.h"

#include <array>

namespace shmbench {
namespace {

/// For a workload whose runs share nothing.
template <Metrics (*Run)(const System&, const Spec&)>
Trial afresh(const System& system, const Spec& spec) {
  return [system, spec] { return Run(system, spec); };
}

template <Wait How>
void define_ping_pong(Spec& spec) {
  spec.traffic = Traffic::ping_pong;
  spec.wait = How;
}

void define_durable(Spec& spec) {
  spec.storage = Storage::durable;
  spec.ack = true;
}

/// Unless the user named a number: `usual` entries, or a gibibyte of large ones.
void default_entries(Spec& spec, std::uint64_t usual) {
  if (spec.entries == 0) spec.entries = std::min<std::uint64_t>(usual, kib * mib / spec.size);
}

/// The store holds every entry and pending row in memory.
void define_resident(Spec& spec, std::uint64_t usual) {
  default_entries(spec, usual);
  spec.region =
      std::max<std::uint64_t>(spec.region, 2 * spec.entries * (spec.size + 8 * spec.fields + 64));
}

constexpr std::uint64_t million = 1'000'000;
constexpr std::string_view flood_options =
    "--producers --members --groups --read-max --storage --wait --first-lap";

constexpr std::array<Workload, 14> all_workloads{{
    {"single", "one entry per append, to a lossless subscriber", Needs::transport,
     afresh<run_flood>, [](Spec&) {}, flood_options},
    {"batch", "64 entries per append, to the same", Needs::transport, afresh<run_flood>,
     [](Spec& spec) { spec.batch = true; }, flood_options},
    {"group", "one entry per append, read in batches by a group and acked", Needs::transport,
     afresh<run_flood>, [](Spec& spec) { spec.ack = true; }, flood_options},
    {"contended", "two producers appending at the same moment", Needs::transport,
     afresh<run_bursts>, [](Spec& spec) { spec.traffic = Traffic::bursts; }, "--storage"},
    {"rtt-spin", "ping-pong between readers that spin", Needs::transport, afresh<run_ping_pong>,
     define_ping_pong<Wait::spin>, "--storage"},
    {"rtt-sleep", "ping-pong between readers that sleep", Needs::transport, afresh<run_ping_pong>,
     define_ping_pong<Wait::sleep>, "--storage"},
    {"rtt-adaptive", "ping-pong with shmstream's default wait; the others sleep", Needs::transport,
     afresh<run_ping_pong>, define_ping_pong<Wait::adaptive>, "--storage"},
    {"paced", "one way at a fixed rate, timed from the intended send", Needs::transport,
     afresh<run_paced>, [](Spec& spec) { spec.traffic = Traffic::paced; },
     "--rate --storage --wait"},
    {"durable", "appends on a durable stream, until the last is on disk", Needs::journal,
     afresh<run_durable>, define_durable, ""},
    {"append-sync", "one append and one sync at a time", Needs::journal, afresh<run_append_sync>,
     define_durable, ""},
    {"replay", "a group reads and acks a backlog from disk, with a cold page cache", Needs::backlog,
     prepare_replay,
     [](Spec& spec) {
       define_durable(spec);
       default_entries(spec, 10 * million);
     },
     "--entries --read-max"},
    {"seek", "read one entry by a random ID, among 10 million in memory", Needs::store,
     prepare_seek, [](Spec& spec) { define_resident(spec, 10 * million); }, "--entries"},
    {"reopen", "open 10 million durable entries after a reboot", Needs::store, prepare_reopen,
     [](Spec& spec) {
       spec.storage = Storage::durable;
       default_entries(spec, 10 * million);
     },
     "--entries"},
    {"memory", "bytes for an entry beyond its payload, a pending row and an idle stream",
     Needs::store, afresh<run_memory>, [](Spec& spec) { define_resident(spec, million); },
     "--entries --read-max"},
}};

}  // namespace

std::span<const Workload> workloads() { return all_workloads; }

std::string_view unfit(const System& system, const Workload& workload, const Spec& spec) {
  switch (workload.needs) {
    case Needs::store:
      return system.store == nullptr ? "it keeps no entries by ID" : "";
    case Needs::backlog:
      return system.reads_disk ? "" : "it reads no backlog from disk";
    case Needs::journal:
      return system.journal == nullptr ? "it has no durable storage" : "";
    case Needs::transport:
      break;
  }
  if (!system.streams && (spec.ack || spec.consumers() > 1)) return "it has no groups";
  if (!system.streams && spec.durable()) return "it has no durable streams";
  if (system.batches_only && !spec.batch) return "it sends batches only";
  const bool bursts = spec.traffic == Traffic::bursts;
  if (!system.many_producers && (bursts || spec.producers > 1)) return "it takes one producer only";
  if (!system.bursts && bursts) return "its producers share no queue that holds a burst";
  return "";
}

}  // namespace shmbench
