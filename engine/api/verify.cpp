#include <algorithm>

#include "engine/api/audit.h"
#include "engine/api/inspection.h"
#include "engine/api/opening.h"
#include "engine/api/settings.h"
#include "engine/group/groups.h"
#include "engine/log/cursor.h"
#include "engine/log/recycler.h"
#include "engine/log/tombstones.h"
#include "engine/region/paths.h"
#include "engine/region/region_file.h"
#include "engine/store/file_archive.h"
#include "engine/store/recovery.h"
#include "engine/store/state_file.h"

namespace shmstream::engine {
namespace {

/// Reads the entries in memory, and checks that their IDs rise.
void check_memory(Session& session, Position tail, const std::function<void(Position)>& progress) {
  constexpr std::size_t entries_per_read = 4096;
  Cursor cursor(session, Cursor::Mode::browse, session.read(log_root).resident_first);
  Loan loan;
  for (Id previous; cursor.position() < tail; loan.clear(), progress(cursor.position())) {
    loan.lend_from(session);
    cursor.read(loan, entries_per_read, tail);
    if (loan.empty() && cursor.position() < tail) session.region().damaged("its log ends early");
    for (const Entry& entry : loan.entries()) {
      if (entry.id() <= std::exchange(previous, entry.id()))
        session.region().damaged("its IDs do not rise");
    }
  }
}

void set_aside(const DataDir& directory, Disk& disk, const std::string& path) {
  const std::string name = path.substr(path.rfind('/') + 1);
  const shm::Descriptor source = directory.open_file(name);
  if (!source) return;
  std::vector<std::byte> bytes(size_of(source));
  bytes.resize(read_at(source, bytes, 0));
  const std::string copy = fmt::format("{}{}-{:016x}", damaged_prefix, name, checksum_of(bytes));
  if (!directory.has(copy)) directory.replace(disk, copy, bytes, facts_for(name, {}).settings);
}

/// Gives a stream that has lost its state file, and has no region, a new one.
std::optional<Problem> replace_lost_state(std::string_view name, const Options& options,
                                          Disk& disk) {
  const Paths paths(name, options.location);
  const std::optional<DataDir> directory = DataDir::open(paths.data);
  if (open_region_file(paths.region) || !directory || !directory->list().holds_stream())
    return std::nullopt;
  const LoadedState state = read_state(name, *directory);
  if (state.snapshot) return std::nullopt;
  set_aside(*directory, disk, state.file);
  Snapshot::Facts defaults = facts_for(name, options);
  defaults.settings.storage = Storage::durable;
  const Snapshot snapshot = salvage(name, *directory, defaults);
  const Listing listing = directory->list();
  write_state(
      disk, *directory,
      std::max(snapshot.facts.open_from.epoch, listing.states.empty() ? 0 : listing.states.back()),
      snapshot);
  return Problem{
      state.problem + "; the entries were kept, but the groups, deletions and settings are lost",
      state.file,
      {},
      {},
      0};
}

std::vector<Damage> check_disk(Attachment& attachment, Session& session,
                               const std::function<void(Position)>& progress) {
  const Region& region = session.region();
  std::vector<Damage> found = FileArchive(region, attachment.directory())
                                  .check(session, session.read(mark_root).position, progress);
  if (attachment.directory() == nullptr) return found;
  const LoadedState state = with_system_errors(
      region.name(), [&] { return read_state(region.name(), *attachment.directory()); });
  if (!state.problem.empty()) found.push_back({{}, {}, {state.problem, state.file, {}, {}, 0}});
  return found;
}

}  // namespace

Report verify_stream(Attachment& attachment, const Progress& progress) {
  const Attachment::Reading lease(attachment);
  Session& session = *lease;
  Report report;
  try {
    reap_seats(session, false);
    while (wipe_parked(session)) {
    }
    sweep_groups(session);
    audit_region(session);

    const Position head = session.read(bounds_root).head;
    const Position tail = session.tail().position;
    Position reached = head;
    const auto advance = [&](Position position) {
      reached = std::clamp(position, reached, std::max(reached, tail));
      if (progress) progress(reached - head, distance(head, tail));
    };
    if (session.region().durable()) {
      for (const Damage& damage : check_disk(attachment, session, advance))
        report.problems.push_back(damage.problem);
    }
    check_memory(session, tail, advance);
    report.entries_checked =
        session.transact([&](Transaction& tx) { return count_live(tx, {}, tail); });
  } catch (const Error& error) {
    if (error.code() != Errc::damaged) throw;
    report.problems.push_back({error.what(), {}, {}, {}, 0});
  }
  return report;
}

Report repair_stream(std::string_view name, const Options& options) {
  return with_system_errors(name, [&] {
    Report report;
    const std::unique_ptr<Disk> disk = make_disk(IoMethod::pwrite);
    if (const auto problem = replace_lost_state(name, options, *disk))
      report.problems.push_back(*problem);
    Options existing = options;
    existing.create = Create::never;
    const std::shared_ptr<Attachment> attachment = open_stream(name, existing);
    if (!attachment) fail(name, Errc::not_found, "it does not exist");
    const Stream stream = HandleAccess::stream(attachment);
    if (attachment->region().durable()) {
      // No checkpointer starts before the copies are made: it would replace a damaged state file.
      const Attachment::Reading session(*attachment);
      for (const Damage& damage : check_disk(*attachment, *session, [](Position) {})) {
        set_aside(*attachment->directory(), *disk, damage.problem.file);
        bury_all(*session, {damage.first, damage.end});
        report.problems.push_back(damage.problem);
      }
    }
    stream.sync();
    report.entries_checked = stream.length();
    return report;
  });
}

}  // namespace shmstream::engine
