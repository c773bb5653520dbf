#include "engine/log/publisher.h"

#include <algorithm>

#include "engine/log/rollover.h"

namespace shmstream::engine {
namespace {

constexpr std::uint32_t first_chunk_size = 128;

[[noreturn]] void refuse_exhausted(const Region& region) {
  region.fail(Errc::id_exhausted, "it has used the last possible ID, and can take no more entries");
}

/// Appends to a region that has lost its file would make a history that no later open can see.
void refuse_if_orphaned(Session& session) {
  if (!session.finds_file_deleted()) return;
  // The pin goes now, and no swap will be made under it.
  session.seat().intent.store(0, std::memory_order_release);
  notice_orphan(session);
  session.require_open();
}

}  // namespace

Id Publisher::generate_in_new_millisecond(std::uint64_t now, std::uint32_t count) {
  refuse_if_orphaned(session_);
  const Region& region = session_.region();
  const CheckpointControl& control = region.header().checkpoint;
  now = std::max(now, control.id_floor.load(std::memory_order_relaxed));
  Id id{now, count - std::uint64_t{1}};
  if (now <= top_.ms) {
    const bool carries = top_.seq > Id::max_part - count;
    if (carries && top_.ms == Id::max_part) refuse_exhausted(region);
    id = carries ? Id{top_.ms + 1, id.seq} : Id{top_.ms, top_.seq + count};
  }
  if (region.durable() && id.ms > control.id_ceiling.load(std::memory_order_seq_cst)) {
    session_.host().cover(id.ms);
  }
  cleared_ms_ = id.ms;
  return id;
}

Id Publisher::choose(NewId how, std::uint32_t count) const {
  // The top may have risen since it was read, but an ID that is refused now would be then too.
  Id id = how.id;
  if (how.kind == NewId::Kind::in_millisecond && id.ms == top_.ms) id = Id{id.ms, top_.seq + 1};
  if (id > top_ || (count == 0 && id == top_)) return id;
  const Region& region = session_.region();
  if (top_ == Id::max() && count != 0) refuse_exhausted(region);
  region.fail(
      Errc::id_too_small,
      fmt::format("the ID {} is not above its top ID, {}; use a higher one, or let it be generated",
                  how.kind == NewId::Kind::exact ? id.str() : fmt::format("{}-*", id.ms),
                  top_.str()));
}

void Publisher::move_to(std::uint32_t slot) {
  slot_ = slot;
  last_run_ = slot == 0 ? Slot{} : view_.slot(slot - 1);
  top_ = view_.tail_after(slot).top;
  interrupt();
}

bool Publisher::catch_up(Slot seen) {
  if (!seen.is_run()) {
    give_up_segment();
    return false;
  }
  // Two producers that take turns pass the slots' cache line back and forth at every append. When
  // collisions come this fast, standing back lets each have a burst at full speed instead.
  constexpr std::uint64_t fast_ns = 500;
  constexpr std::uint64_t pause_ns = 2000;
  if (const std::uint64_t now = shm::cycles(); now - collided_at_ < shm::cycles_in(fast_ns)) {
    shm::pause_from(now, shm::cycles_in(pause_ns));
    collided_at_ = 0;
  } else {
    collided_at_ = now;
  }
  move_to(view_.count_runs(slot_ + 1));
  return true;
}

void Publisher::allow_repeats() {
  constexpr std::uint32_t swaps_until_busy = 256;
  if (swaps_ < swaps_until_busy) {
    ++swaps_;
  } else if (session_.may_anchor() && top_.seq < Id::max_part / 2) {
    session_.seat().keep(Session::anchor_pin, view_.segment().block.index);
    limit_repeats();
  }
}

void Publisher::enter_current() {
  if (!view_) session_.note_change();
  give_up_segment();
  view_ = session_.pin_current();
  move_to(view_.count_runs());
  LineClaimer::fetch(reinterpret_cast<std::byte*>(&view_.slot_word(slot_)),
                     slots_ahead * sizeof(Slot));
  sealed_ = false;
  chunk_ = chunk_end_ = 0;
  // Start from a share of what the last segment needed, so that a rare producer wastes little.
  chunk_size_ = std::max(std::exchange(carved_here_, 0) / 4, first_chunk_size);
}

bool Publisher::carve(std::uint32_t least) {
  const std::uint32_t start = SegmentView::data_start(view_.capacity());
  const std::uint32_t total = view_.size() - start;
  std::uint32_t taken = view_.carved().load(std::memory_order_relaxed);
  for (;;) {
    // A chunk that nobody has carved after simply grows.
    const bool extends = chunk_end_ == start + taken;
    const std::uint32_t next = extends ? chunk_ : start + taken + RecordHeader::bytes;
    if (taken > total || taken % shm::cache_line != 0 || next + least > view_.size()) return false;
    const std::uint32_t end =
        std::min(shm::round_up(next + std::max(least, std::min(chunk_size_, view_.size() / 4)),
                               shm::cache_line),
                 view_.size());
    if (view_.carved().compare_exchange_weak(taken, end - start, std::memory_order_relaxed)) {
      lines_.start({view_.at(start + taken), view_.at(end)}, view_.wiped_whole(), extends);
      carved_here_ += end - start - taken;
      chunk_size_ = std::min(chunk_size_ * 2, view_.size());
      chunk_ = next;
      chunk_end_ = end;
      return true;
    }
  }
}

bool Publisher::refill(RunShape run, NewId how, shm::Deadline& deadline) {
  refuse_if_orphaned(session_);
  for (bool fresh = false;; fresh = true) {
    if (fresh || !view_ || !session_.pin(view_.segment())) enter_current();
    const std::uint32_t least = run.bytes + slack;
    if (!sealed_ && (chunk_end_ - chunk_ >= least || carve(least))) return true;
    give_up_segment();
    const std::uint64_t ms = how.kind == NewId::Kind::generated ? session_.now_ms() : how.id.ms;
    if (!roll_over(session_, view_, {least, ms}, deadline)) return false;
  }
}

}  // namespace shmstream::engine
