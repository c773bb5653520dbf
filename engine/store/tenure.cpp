#include "engine/store/tenure.h"

#include <algorithm>

#include "engine/log/release.h"
#include "engine/log/trim.h"
#include "engine/store/disk_space.h"
#include "engine/store/id_ceiling.h"
#include "engine/store/state_file.h"

namespace shmstream::engine {
namespace {

using namespace std::chrono_literals;

constexpr auto save_period = 100ms;
constexpr auto chores_period = 100ms;
/// Recovery reads what was written after the last state, so this bounds its time.
constexpr std::uint64_t most_unsaved_bytes = 256 << 20;

}  // namespace

template <class Change>
void Tenure::publish(Change&& change) {
  session_.transact([&](Transaction& tx) {
    Mark& mark = tx.edit(mark_root);
    if (mark.epoch != epoch_ || tx.get(bounds_root).fate == Fate::removed) throw Deposed{};
    tx.need(shm::Need::vital);
    change(tx, mark);
  });
}

Tenure::Tenure(Session& session, const DataDir& directory, Disk& disk, std::uint32_t epoch)
    : session_(session),
      directory_(directory),
      disk_(disk),
      control_(session.region().header().checkpoint),
      epoch_(epoch),
      writer_(session, directory, disk, epoch),
      next_save_(Clock::now() + save_period) {
  control_.io_method.store(1 + static_cast<std::uint32_t>(disk.method()),
                           std::memory_order_relaxed);
  std::optional<FileSpan> last;
  publish([&](Transaction& tx, Mark& mark) {
    Files& files = tx.edit(files_root);
    const Ref<FileSpan> ref =
        std::exchange(files.resumable, 0) != 0 ? files.by_position.last(tx) : Ref<FileSpan>{};
    last = ref ? std::optional{tx.get(ref)} : std::nullopt;
    error_ = mark.error_text(tx);
    tickets_done_ = mark.tickets_done;
  });
  if (last) writer_.resume(*last);
}

void Tenure::resign() {
  publish([&](Transaction& tx, Mark& mark) {
    mark.holder = shm::Presence::nobody;
    tx.edit(files_root).resumable = writer_.span() && writer_.span()->end == mark.position ? 1 : 0;
  });
  control_.vacancy.notify();
}

std::uint64_t Tenure::foreign_commits() const {
  return session_.region().heap().commits() - session_.commits();
}

bool Tenure::hurried() const {
  return (control_.wanted.load(std::memory_order_seq_cst) > ordinal(flushed_to_) &&
          session_.tail().position > flushed_to_) ||
         control_.tickets.load(std::memory_order_seq_cst) > tickets_done_ || writer_.has_next();
}

void Tenure::beat() { control_.beats.fetch_add(1, std::memory_order_relaxed); }

bool Tenure::round(bool save_now) {
  bool worked = true;
  std::string error;
  try {
    worked = work(save_now);
  } catch (const std::exception& failure) {
    error = failure.what();
  }
  publish_error(error);
  beat();
  control_.last_round_ms.store(session_.now_ms(), std::memory_order_relaxed);
  return worked;
}

void Tenure::publish_error(const std::string& error) {
  constexpr std::size_t longest = 1000;
  publish([&](Transaction& tx, Mark& mark) {
    if (error == error_) return;
    if (mark.error) shm::Name::destroy(tx, mark.error);
    mark.error =
        error.empty() ? Ref<shm::Name>{} : shm::Name::create(tx, error.substr(0, longest), 0);
  });
  error_ = error;
  if (error.empty()) return;
  control_.failures.fetch_add(1, std::memory_order_seq_cst);
  session_.region().header().durable.notify();
}

bool Tenure::work(bool save_now) {
  const std::uint64_t tickets = control_.tickets.load(std::memory_order_seq_cst);
  const bool asked = save_now || tickets > tickets_done_;
  const Clock::time_point now = Clock::now();
  if (asked || now >= next_chores_) {
    next_chores_ = now + chores_period;
    measure_disk();
    const Position head = session_.glance().head();
    enforce_limits(session_);
    trim_by_files(session_);
    log_moved_ = log_moved_ || session_.glance().head() != head;
    // What is written to a file that someone has deleted is not durable.
    if (const auto open = writer_.span();
        open &&
        (!directory_.has(open->file.name()) || mostly_trimmed(*open, session_.glance().head()))) {
      writer_.close_file();
    }
  }
  const Position before = flushed_to_;
  const bool save = asked || failing() || unsaved_bytes_ >= most_unsaved_bytes ||
                    (unsaved() && now >= next_save_);
  if (save) {
    save_state(tickets);
  } else {
    flush();
  }
  if (flushed_to_ != before) last_append_ = now;
  keep_ceiling_ahead();
  return save || flushed_to_ != before;
}

Tail Tenure::flush() {
  const Geometry& geometry = session_.region().geometry();
  // Producers fill one half of the region while the other is being written.
  const std::uint64_t bytes_per_sync = std::min<std::uint64_t>(
      std::uint64_t{geometry.block_size} * geometry.block_count / 2, 12 << 20);
  const std::uint64_t large_blocks = control_.large_blocks_taken.load(std::memory_order_seq_cst);
  const Tail tail = session_.tail();
  for (;;) {
    // Recovery merges files in order of epoch, so none may start at a later epoch's mark.
    Position mark{};
    publish([&](Transaction&, Mark& current) { mark = current.position; });
    if (mark >= tail.position) break;
    const std::uint64_t file_limit = file_size_limit(session_.read(limits_root), free_bytes_);
    if (const auto open = writer_.span(); open && open->bytes >= file_limit) {
      writer_.close_file();
    }
    const std::uint64_t size_before = writer_.span() ? writer_.span()->bytes : 0;
    const FileSpan span = writer_.write(mark, std::min(bytes_per_sync, file_limit), hurried(),
                                        [this] { offer_room(); });
    // Once these entries are durable, `latest` may overwrite them.
    session_.host().pass_hidden_entries(session_);
    publish([&](Transaction& tx, Mark& published) {
      extend_files(tx, span);
      published.position = span.end;
      published.id = span.last;
    });
    session_.region().header().durable.notify();
    log_moved_ = room_to_offer_ = true;
    unsaved_bytes_ += span.bytes - std::min(size_before, span.bytes);
    beat();
    if (span.bytes - size_before >= geometry.block_size ||
        control_.disk_shortage.load(std::memory_order_relaxed) != 0)
      measure_disk();
  }
  if (!writer_.has_next()) offer_room();
  shm::raise(control_.large_blocks_written, large_blocks);
  flushed_to_ = tail.position;
  return tail;
}

void Tenure::offer_room() {
  if (!std::exchange(room_to_offer_, false)) return;
  session_.region().header().room.notify();
  release_segments(session_);
}

void Tenure::save_state(std::uint64_t tickets) {
  const std::uint64_t commits = foreign_commits();
  const Clock::time_point start = Clock::now();
  const Position mark_before = session_.read(mark_root).position;
  Snapshot snapshot = capture(session_);
  Clock::duration cost = Clock::now() - start;
  beat();
  Snapshot::Facts& facts = snapshot.facts;
  facts.top = flush().top;
  // The stream's first idempotent append may have come between the capture and the flush.
  if (facts.dedup.scanned_to == Position::end_of_time &&
      session_.transact(dedup_scanned_to) != Position::end_of_time) {
    facts.dedup.scanned_to = mark_before;
  }

  const Clock::time_point resumed = Clock::now();
  const Position needed_from = std::min(facts.head, facts.dedup.scanned_to);
  for (bool more = true; more;) {
    publish([&](Transaction& tx, Mark& mark) {
      const Ref<FileSpan> oldest = tx.get(files_root).by_position.first(tx);
      more = oldest && tx.get(oldest).end <= needed_from;
      if (more) drop_file(tx, oldest);
      facts.mark = mark.position;
      facts.mark_id = mark.id;
      facts.top = std::max(facts.top, mark.id);
    });
  }
  snapshot.files = list_files(session_);
  if (snapshot.files.empty()) writer_.close_file();
  facts.open_from = writer_.current_file();
  // The list is this epoch's own only if nobody has taken over by now.
  publish([](Transaction&, Mark&) {});
  state_bytes_ = write_state(disk_, directory_, epoch_, snapshot);
  publish([](Transaction&, Mark&) {});
  for (const std::string& name :
       list_garbage(directory_, snapshot.files, facts.open_from, epoch_)) {
    disk_.unlink(directory_.descriptor(), name);
    beat();
  }
  publish([&](Transaction&, Mark& mark) { mark.tickets_done = tickets; });
  session_.region().header().durable.notify();

  tickets_done_ = tickets;
  saved_commits_ = commits;
  log_moved_ = false;
  unsaved_bytes_ = 0;
  // A large state is saved less often, so that it takes a tenth of the time at most.
  cost += Clock::now() - resumed;
  next_save_ = Clock::now() + std::max<Clock::duration>(save_period, 9 * cost);
}

void Tenure::measure_disk() {
  free_bytes_ = engine::measure_disk(session_.region(), directory_, disk_, state_bytes_);
}

void Tenure::keep_ceiling_ahead() {
  // A stream that has gone quiet is not worth a sync every few seconds for ever.
  constexpr auto longest_silence = 10min;
  const std::uint64_t ceiling = control_.id_ceiling.load(std::memory_order_relaxed);
  const std::uint64_t now = session_.now_ms();
  if (ceiling != 0 && now + ceiling_lead_ms / 2 > ceiling &&
      Clock::now() - last_append_ < longest_silence) {
    raise_ceiling(session_.region(), directory_, disk_, now);
  }
}

}  // namespace shmstream::engine
