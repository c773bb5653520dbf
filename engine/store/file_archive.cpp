#include "engine/store/file_archive.h"

#include <algorithm>

#include "engine/log/tombstones.h"

namespace shmstream::engine {
namespace {

struct Chosen {
  FileSpan span;
  /// The last ID of the span before.
  Id before;
};

template <class Choose>
std::optional<Chosen> choose_span(Session& session, Choose&& choose) {
  return session.transact([&](Transaction& tx) -> std::optional<Chosen> {
    const Files files = tx.get(files_root);
    const Ref<FileSpan> ref = choose(tx, files);
    if (!ref) return std::nullopt;
    const FileSpan span = tx.get(ref);
    const Ref<FileSpan> previous = files.by_position.floor(tx, ordinal(span.first));
    return Chosen{span, previous ? tx.get(previous).last : Id{}};
  });
}

/// Damage is no matter once its entries have been trimmed, deleted or repaired away.
bool is_buried(Session& session, Position first, Position end) {
  const Stretch stretch = session.transact([&](Transaction& tx) { return stretch_at(tx, first); });
  return !stretch.live && stretch.end >= end;
}

[[noreturn]] void report(const Region& region, const Damage& damage) {
  region.fail(Errc::damaged,
              damage.problem.message + "; `shmctl verify --repair` sets that part aside");
}

}  // namespace

std::optional<Damage> FileArchive::load(const FileSpan& span, Id before, Position position, Id id) {
  if (directory_ == nullptr) {
    region_.fail(Errc::mismatch,
                 fmt::format("the entries are on disk, and this process cannot reach {}; point "
                             "SHMSTREAM_DATA_DIR at the directory that holds it",
                             quote(region_.charter().data_path.data())));
  }
  const bool follows =
      !entries_.empty() && file_ == span.file && position == block_.header.end() && id == Id::min();
  entries_.truncate(0);
  BlockReader::Bracket bracket;
  bool present = false;
  bool sound = false;
  with_system_errors(region_.name(), [&] {
    present = (follows && reader_.has_read(block_.next_offset())) ||
              reader_.open(*directory_, span.file, span.bytes);
    if (follows) reader_.read_ahead();
    bracket = follows ? BlockReader::Bracket{block_, reader_.next_block(block_.next_offset())}
                      : reader_.search(position, id);
    sound = bracket.found && reader_.load(*bracket.found, entries_);
    reader_.close();
  });

  Damage damage{
      span.first, span.end, {{}, directory_->path_of(span.file.name()), before, span.last, 0}};
  if (bracket.before && bracket.before->header.end() > span.first) {
    damage.first = bracket.before->header.end();
    damage.problem.after = bracket.before->header.last_id;
  }
  if (bracket.found) {
    const BlockHeader& header = bracket.found->header;
    const bool in_hole = header.first > std::max(damage.first, position) && header.first_id > id;
    if (sound && !in_hole) {
      file_ = span.file;
      block_ = *bracket.found;
      return std::nullopt;
    }
    damage.end = std::min(span.end, in_hole ? header.first : header.end());
    damage.problem.through = in_hole ? header.first_id.previous() : header.last_id;
  }
  entries_.truncate(0);
  damage.problem.entries = distance(damage.first, damage.end);
  damage.problem.message =
      fmt::format("{} is {}: {} entries, with IDs above {} and up to {}, cannot be read",
                  quote(damage.problem.file), present ? "damaged" : "missing",
                  damage.problem.entries, damage.problem.after.str(), damage.problem.through.str());
  return damage;
}

std::optional<Damage> FileArchive::load_position(Session& session, Position position) {
  if (holds(position)) return std::nullopt;
  const std::optional<Chosen> chosen =
      choose_span(session, [&](Transaction& tx, const Files& files) {
        return files.by_position.after(tx, ordinal(position));
      });
  if (!chosen || chosen->span.first > position) return std::nullopt;
  return load(chosen->span, chosen->before, position, Id::min());
}

void FileArchive::read(Session& session, Position from, std::size_t max, Loan& loan) {
  if (const std::optional<Damage> damage = load_position(session, from)) {
    // A file that a trim has just taken is no damage.
    if (from >= session.read(bounds_root).head) report(region_, *damage);
  }
  if (!holds(from)) return;
  for (Entries rest = entries_.entries().drop(from - block_.header.first);
       !rest.empty() && max != 0;) {
    const Series series = Access::leading(rest, max);
    loan.add_copy(series);
    rest = rest.drop(series.count);
    max -= series.count;
  }
}

Found FileArchive::find(Session& session, Id id) {
  if (entries_.empty() || id < block_.header.first_id || id > block_.header.last_id) {
    Position mark{};
    const std::optional<Chosen> chosen =
        choose_span(session, [&](Transaction& tx, const Files& files) {
          mark = tx.get(mark_root).position;
          return files.by_id.ceiling(tx, to_key(id));
        });
    if (!chosen) return {mark, false};
    if (const std::optional<Damage> damage =
            load(chosen->span, chosen->before, chosen->span.first, id)) {
      // A search for the very start of the damage has its answer all the same.
      if (id > damage->problem.after.next() && !is_buried(session, damage->first, damage->end))
        report(region_, *damage);
      return {damage->first, false};
    }
  }
  const Entries all = entries_.entries();
  const auto entry = std::ranges::lower_bound(all, id, {}, &Entry::id);
  return {Access::position(*entry), entry->id() == id};
}

std::vector<Damage> FileArchive::check(Session& session, Position end,
                                       const std::function<void(Position)>& progress) {
  std::vector<Damage> found;
  for (Position at{}; at < end; progress(std::min(at, end))) {
    if (const Stretch stretch =
            session.transact([&](Transaction& tx) { return stretch_at(tx, at); });
        !stretch.live) {
      at = stretch.end;
    } else if (const std::optional<Damage> damage = load_position(session, at)) {
      if (!is_buried(session, at, damage->end)) found.push_back(*damage);
      at = std::max(damage->end, at + 1);
    } else if (holds(at)) {
      at = block_.header.end();
    } else if (at >= session.read(bounds_root).head) {
      region_.damaged("its index of files has a hole");
    }
  }
  return found;
}

}  // namespace shmstream::engine
