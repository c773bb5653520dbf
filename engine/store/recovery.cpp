// Every log file starts at what was then the durable mark, and all files agree on what is at each
// position. So the files are merged in order of name, each adding what it has beyond those before.

#include "engine/store/recovery.h"

#include <algorithm>

#include "engine/store/block_reader.h"
#include "engine/store/state_file.h"

namespace shmstream::engine {
namespace {

bool is_keyed(const Entry& entry) { return Access::header(entry).is(RecordHeader::keyed); }

void raise_mark(Snapshot& snapshot, FileKey file, Position end, Id last, std::uint64_t bytes) {
  Snapshot::Facts& facts = snapshot.facts;
  if (snapshot.files.empty() || snapshot.files.back().file != file)
    snapshot.files.push_back({{}, facts.mark, {}, file, 0});
  FileSpan& span = snapshot.files.back();
  facts.mark = span.end = end;
  facts.mark_id = span.last = last;
  facts.top = std::max(facts.top, last);
  span.bytes = bytes;
}

bool continues(const Snapshot& snapshot, const BlockHeader& header) {
  return header.last_id > snapshot.facts.mark_id && ordinal(header.end()) < Run::no_entry / 2;
}

/// The block `next` proves that the entries before it were durable. Those that were not found stay
/// in the index as part of `file`, so that reading them reports the damage.
void bridge_to(Snapshot& snapshot, const BlockHeader& next, FileKey file, std::uint64_t bytes) {
  if (next.first > snapshot.facts.mark && next.first_id > snapshot.facts.mark_id.next() &&
      continues(snapshot, next)) {
    raise_mark(snapshot, file, next.first, next.first_id.previous(), bytes);
  }
}

/// The same for the first block of `file`. What is lacking was in the file before.
void bridge_to_file(Snapshot& snapshot, const BlockHeader& next, FileKey file) {
  const FileSpan last = snapshot.files.empty() ? FileSpan{} : snapshot.files.back();
  if (const FileKey before{file.epoch, file.serial - 1}; file.serial != 0 && before > last.file) {
    bridge_to(snapshot, next, before, 0);
  } else if (!snapshot.files.empty()) {
    bridge_to(snapshot, next, last.file, last.bytes);
  }
}

/// Takes in the open file's blocks from `offset` on. The writes since the last sync may be missing
/// or torn, so a block that is not whole ends the file, unless a later one follows a sync.
void adopt(Snapshot& snapshot, BlockReader& reader, FileKey file, std::uint64_t offset) {
  const Position before = snapshot.facts.mark;
  for (SeriesList list;;) {
    std::optional<PlacedBlock> block = reader.block_at(offset);
    if (!block || !reader.load(*block, list)) {
      block = reader.next_block(offset + 8);
      while (block && block->header.follows_sync == 0)
        block = reader.next_block(block->next_offset());
      if (!block) return;
      bridge_to(snapshot, block->header, file, offset = block->offset);
      continue;
    }
    const BlockHeader& header = block->header;
    offset = block->next_offset();
    if (header.end() <= snapshot.facts.mark) continue;
    if (!continues(snapshot, header) || (header.first > snapshot.facts.mark && block->offset != 0))
      return;
    bridge_to_file(snapshot, header, file);
    raise_mark(snapshot, file, header.end(), header.last_id, offset);
    if (std::ranges::any_of(list.entries(), is_keyed))
      snapshot.facts.dedup.scanned_to = std::min(snapshot.facts.dedup.scanned_to, before);
  }
}

/// Adds the keys of the idempotent appends that the state does not know. Those in damaged blocks
/// are lost with their entries.
void recover_keys(Snapshot& snapshot, BlockReader& reader, const DataDir& directory) {
  DedupTotals& totals = snapshot.facts.dedup;
  if (totals.scanned_to == Position::end_of_time) return;
  const Position from = std::exchange(totals.scanned_to, snapshot.facts.mark);
  SeriesList list;
  for (const FileSpan& span : snapshot.files) {
    if (span.end <= from || !reader.open(directory, span.file, span.bytes)) continue;
    const Position first = std::max(from, span.first);
    for (auto block = reader.search(first, Id::min()).found; block;
         block = reader.next_block(block->next_offset())) {
      if (!reader.load(*block, list)) continue;
      for (const Entry& entry : list.entries()) {
        if (!is_keyed(entry) || Access::position(entry) < first) continue;
        snapshot.keys.push_back({load_bytes<Keyprint>(Access::body(entry).data()), entry.id()});
        ++totals.added;
      }
    }
  }
}

}  // namespace

Snapshot recover(std::string_view name, const DataDir& directory, Disk& disk) {
  LoadedState state = read_state(name, directory);
  if (!state.snapshot) {
    fail(name, Errc::damaged,
         state.problem + "; `shmctl verify --repair` keeps the entries, without the groups");
  }
  Snapshot snapshot = std::move(*state.snapshot);
  Snapshot::Facts& facts = snapshot.facts;
  const Listing listing = directory.list();
  BlockReader reader(facts.identity);
  for (const FileKey file : listing.logs) {
    if (file < facts.open_from || !reader.open(directory, file)) continue;
    const bool listed = !snapshot.files.empty() && snapshot.files.back().file == file;
    adopt(snapshot, reader, file, listed ? snapshot.files.back().bytes : 0);
    // Without a reboot, what it has just found, or found missing, may be in the page cache alone.
    disk.sync_data(reader.file());
  }
  disk.sync_directory(directory.descriptor());
  recover_keys(snapshot, reader, directory);

  // Later epochs must outrank every file here, adopted or not.
  if (!listing.states.empty())
    facts.open_from.epoch = std::max(facts.open_from.epoch, listing.states.back());
  if (!listing.logs.empty())
    facts.open_from.epoch = std::max(facts.open_from.epoch, listing.logs.back().epoch);
  if (!listing.ceilings.empty()) {
    facts.id_floor =
        std::max(facts.id_floor, std::min(listing.ceilings.back().ms, Id::max_part - 1) + 1);
  }
  return snapshot;
}

Snapshot salvage(std::string_view name, const DataDir& directory, Snapshot::Facts defaults) {
  Snapshot snapshot;
  snapshot.facts = defaults;
  Snapshot::Facts& facts = snapshot.facts;
  BlockReader reader(0);
  std::vector<std::pair<FileKey, Position>> starts;
  for (const FileKey file : directory.list().logs) {
    facts.open_from = {file.epoch + 1, 0};
    const auto block = reader.open(directory, file) ? reader.next_block(0) : std::nullopt;
    if (!block || !continues(snapshot, block->header)) continue;
    if (starts.empty()) {
      facts.identity = block->header.identity;
      facts.mark = facts.head = facts.trimmed_to = block->header.first;
    }
    if (block->header.identity != facts.identity)
      fail(name, Errc::damaged, "its log files come from more than one stream");
    starts.emplace_back(file, block->header.first);
  }
  SeriesList list;
  for (auto start = starts.begin(); start != starts.end(); ++start) {
    const Position next = start + 1 == starts.end() ? Position::end_of_time : (start + 1)->second;
    reader.open(directory, start->first);
    for (auto block = reader.next_block(0); block;
         block = reader.next_block(block->next_offset())) {
      const BlockHeader& header = block->header;
      // Beyond the next file's start, a hole is a torn write, and that file has the true sequel.
      if (header.first >= next && (header.first > facts.mark || !reader.load(*block, list))) break;
      if (header.end() > facts.mark && continues(snapshot, header))
        raise_mark(snapshot, start->first, header.end(), header.last_id, block->next_offset());
    }
  }
  return snapshot;
}

}  // namespace shmstream::engine
