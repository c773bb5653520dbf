#include "tools/bridge/agreement.h"

#include <fmt/core.h>

#include <algorithm>
#include <optional>

namespace shmctl {
namespace {

using shmstream::Id;

/// A bridge notices another writer within one chunk, so that writer's entry lies in this tail.
constexpr std::size_t compared_entries = 4 * Chunk::max_count;
constexpr std::size_t compared_bytes = 16 * Chunk::usual_bytes;

/// Steps through a side from an ID downwards.
class Descent {
 public:
  Descent(Side& side, Id from) : side_(side) { load(from, Chunk::first_count); }

  [[nodiscard]] bool done() const { return index_ == chunk_->items().size(); }
  [[nodiscard]] Id id() const { return chunk_->items()[index_].id; }
  [[nodiscard]] auto fields() const { return chunk_->fields(chunk_->items()[index_]); }
  [[nodiscard]] bool seen_enough() const {
    return entries_ >= compared_entries || bytes_ >= compared_bytes;
  }

  void advance() {
    const Id passed = id();
    if (++index_ < chunk_->items().size()) return;
    entries_ += index_;
    bytes_ += chunk_->bytes();
    load(passed.previous(), chunk_->next_count());
  }

 private:
  void load(Id from, std::size_t count) {
    chunk_ = &side_.read(Id::min(), from, count, Order::newest_first);
    index_ = 0;
  }

  Side& side_;
  const Chunk* chunk_ = nullptr;
  std::size_t index_ = 0;
  std::size_t entries_ = 0;
  std::size_t bytes_ = 0;
};

/// What one side lacks must have been dropped there. The highest such ID decides, as trims and
/// deletions each explain everything up to some ID.
struct Lack {
  /// Above an entry that the side has: a deletion.
  std::optional<Id> inside;
  /// Below all that it has: a trim.
  std::optional<Id> before;

  void add(Id id, bool side_done) {
    std::optional<Id>& highest = side_done ? before : inside;
    if (!highest) highest = id;
  }

  [[nodiscard]] std::optional<Id> unexplained(const SideState& state) const {
    if (inside && *inside > state.max_deleted_id) return inside;
    return state.dropped() == 0 ? before : std::nullopt;
  }
};

[[noreturn]] void throw_diverged(const Side& source, const Side& target, const std::string& how) {
  throw std::runtime_error(
      fmt::format("{} has diverged from {}: {}. Nothing more was written: mirror to a new target, "
                  "or remove this one if nothing in it is needed",
                  target.name(), source.name(), how));
}

}  // namespace

void expect_tip(const Side& target, Tip found, Tip expected) {
  if (found == expected) return;
  throw Interrupted(fmt::format("{} changed under the bridge: it is at {}, not {}", target.name(),
                                found.id.str(), expected.id.str()));
}

Tip check_agreement(Side& source, Side& target) {
  const Tip tip = target.state().tip;
  if (tip.id == Id::min()) return tip;

  Lack in_source;
  Lack in_target;
  Descent ours(source, tip.id);
  Descent theirs(target, tip.id);
  // A target may have dropped its top entry, which the source should know all the same.
  if (ours.done() || ours.id() != tip.id) in_source.add(tip.id, ours.done());
  while (!ours.done() && !theirs.done() && !ours.seen_enough() && !theirs.seen_enough()) {
    if (ours.id() > theirs.id()) {
      in_target.add(ours.id(), false);
      ours.advance();
    } else if (ours.id() < theirs.id()) {
      in_source.add(theirs.id(), false);
      theirs.advance();
    } else if (std::ranges::equal(ours.fields(), theirs.fields())) {
      ours.advance();
      theirs.advance();
    } else {
      throw_diverged(source, target, fmt::format("entry {} differs", ours.id().str()));
    }
  }
  if (ours.done() && !theirs.done()) in_source.add(theirs.id(), true);
  if (theirs.done() && !ours.done()) in_target.add(ours.id(), true);

  // These looks come after the reads, so they account for whatever was dropped during them.
  const SideState origin = source.state();
  if (tip.id > origin.tip.id) {
    throw_diverged(source, target,
                   origin.exists ? fmt::format("it is at {}, ahead of the source's {}",
                                               tip.id.str(), origin.tip.id.str())
                                 : "it has entries, and the source does not exist");
  }
  if (origin.starts_after(tip.id) && tip.added > origin.dropped()) {
    throw_diverged(
        source, target,
        fmt::format("up to {} it has taken more entries than the source ever had", tip.id.str()));
  }
  if (const std::optional<Id> id = in_source.unexplained(origin)) {
    throw_diverged(source, target, fmt::format("the source never had entry {}", id->str()));
  }
  if (const std::optional<Id> id = in_target.unexplained(target.state())) {
    throw_diverged(source, target, fmt::format("it never had entry {}", id->str()));
  }
  return tip;
}

}  // namespace shmctl
