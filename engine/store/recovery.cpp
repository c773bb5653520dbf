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

/// Takes in the open file's blocks from `offset` on, up to the first that is not whole: writes that
/// were not synced may be missing or torn. Returns whether that added any entry.
bool adopt(Snapshot& snapshot, BlockReader& reader, FileKey file, std::uint64_t offset) {
  const Position before = snapshot.facts.mark;
  std::vector<Entry> entries;
  for (auto block = reader.block_at(offset); block && reader.load(*block, entries);
       block = reader.block_at(block->next_offset())) {
    const BlockHeader& header = block->header;
    if (header.end() <= snapshot.facts.mark) continue;
    if (header.last_id <= snapshot.facts.mark_id || ordinal(header.end()) >= Run::no_entry / 2)
      break;
    if (header.first > snapshot.facts.mark) {
      if (block->offset != 0) break;
      // This file proves that the entries before it were durable. They stay in the index as the end
      // of the previous file, so that reading them reports the damage.
      if (!snapshot.files.empty() && header.first_id.previous() > snapshot.facts.mark_id) {
        const FileSpan previous = snapshot.files.back();
        raise_mark(snapshot, previous.file, header.first, header.first_id.previous(),
                   previous.bytes);
      }
    }
    raise_mark(snapshot, file, header.end(), header.last_id, block->next_offset());
    if (std::ranges::any_of(entries, is_keyed))
      snapshot.facts.dedup.scanned_to = std::min(snapshot.facts.dedup.scanned_to, before);
  }
  return snapshot.facts.mark != before;
}

/// Adds the keys of the idempotent appends that the state does not know. Those in damaged blocks
/// are lost with their entries.
void recover_keys(Snapshot& snapshot, BlockReader& reader, const DataDir& directory) {
  DedupTotals& totals = snapshot.facts.dedup;
  if (totals.scanned_to == Position::end_of_time) return;
  const Position from = std::exchange(totals.scanned_to, snapshot.facts.mark);
  std::vector<Entry> entries;
  for (const FileSpan& span : snapshot.files) {
    if (span.end <= from || !reader.open(directory, span.file, span.bytes)) continue;
    const Position first = std::max(from, span.first);
    for (auto block = reader.search(first, Id::min()).found; block;
         block = reader.next_block(block->next_offset())) {
      if (!reader.load(*block, entries)) continue;
      for (const Entry& entry : entries) {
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
    // Without a reboot, what it has just read may be in the page cache alone.
    if (adopt(snapshot, reader, file, listed ? snapshot.files.back().bytes : 0))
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
  for (const FileKey file : directory.list().logs) {
    facts.open_from = {file.epoch + 1, 0};
    if (!reader.open(directory, file)) continue;
    for (auto block = reader.next_block(0); block;
         block = reader.next_block(block->next_offset())) {
      const BlockHeader& header = block->header;
      if (snapshot.files.empty()) {
        facts.identity = header.identity;
        facts.mark = facts.head = facts.trimmed_to = header.first;
      }
      if (header.identity != facts.identity)
        fail(name, Errc::damaged, "its log files come from more than one stream");
      if (header.end() > facts.mark && header.last_id > facts.mark_id) {
        raise_mark(snapshot, file, header.end(), header.last_id, block->next_offset());
      }
    }
  }
  return snapshot;
}

}  // namespace shmstream::engine
