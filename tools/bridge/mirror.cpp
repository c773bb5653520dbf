#include "tools/bridge/mirror.h"

#include <fmt/core.h>

#include <algorithm>
#include <utility>

#include "tools/bridge/agreement.h"
#include "tools/io/output.h"
#include "tools/io/stop.h"
#include "tools/text/units.h"

namespace shmctl {
namespace {

constexpr std::chrono::milliseconds first_retry{25};
constexpr std::chrono::milliseconds slowest_retry{1000};
constexpr std::chrono::seconds patience_for_once{30};
/// How often an idle bridge makes sure that the target has not lost entries.
constexpr std::chrono::seconds idle_check{1};

}  // namespace

Bridged Mirror::run() {
  while (!stop_requested()) {
    try {
      follow();
      break;
    } catch (const Moved& cause) {
      // Nodes that disagree could send the bridge in circles.
      if (std::exchange(moved_, true)) back_off(cause);
    } catch (const Interrupted& cause) {
      if (!stop_requested()) back_off(cause);
    }
  }
  target_.finish();
  return landed_;
}

void Mirror::follow() {
  const Tip found = check_agreement(source_, target_);
  // The last append before a failure may have landed unconfirmed.
  if (found != tip_) sent_ = landed_.entries;
  tip_ = found;
  covered_ = tip_.id;
  skipped_ = 0;
  source_.release(tip_.id == shmstream::Id::min() ? tip_.id : tip_.id.previous());
  for (bool first = true; !stop_requested(); first = false) {
    const SideState origin = source_.state();
    if (origin.tip.id < covered_) throw Interrupted(source_.name() + " has lost entries");
    if (!origin.exists && options_.once) {
      throw std::runtime_error(source_.name() + " does not exist");
    }
    if (!origin.exists && first) note(source_.name() + " does not exist yet: waiting for it");
    copy_up_to(origin.tip);
    if (options_.once) return;
    wait_for_more();
  }
}

void Mirror::copy_up_to(Tip goal) {
  while (goal.id > covered_ && !source_.wait_safe(goal.id)) {
    if (stop_requested()) return;
  }
  const std::uint64_t total = sent_ + (goal.added > tip_.added ? goal.added - tip_.added : 0);
  while (covered_ < goal.id && !stop_requested()) {
    // Each read starts with the last entry copied: if that is there, none after it was trimmed.
    const Chunk& chunk = source_.read(covered_, goal.id, count_, Order::oldest_first);
    std::span<const Chunk::Item> items = chunk.items();
    if (!items.empty() && items.front().id == covered_) {
      items = items.subspan(1);
    } else {
      check_no_gap();
    }
    if (items.empty()) {
      covered_ = goal.id;
      break;
    }
    target_.append(chunk, items, tip_);
    if (sent_ != landed_.entries) count_landed();
    // The entry that has landed last stays in the source, for a restart to begin its read with.
    if (tip_.id != shmstream::Id::min()) source_.release(tip_.id.previous());
    sent_ += items.size();
    tip_ = {items.back().id, tip_.added + items.size()};
    covered_ = tip_.id;
    if (chunk.items().size() == count_ || chunk.bytes() > Chunk::usual_bytes) {
      count_ = chunk.next_count();
    }
    meter_.update(sent_, total);
  }
  confirm();
  if (tip_.id == goal.id && tip_.id != shmstream::Id::min()) {
    if (tip_.added < goal.added) {
      target_.set_added(goal);
      tip_ = goal;
    }
    skipped_ = 0;
    source_.release(tip_.id);
  }
  meter_.clear();
}

void Mirror::check_no_gap() {
  // A new target starts wherever the source does.
  if (tip_.id == shmstream::Id::min()) return;
  const SideState origin = source_.state();
  if (!origin.starts_after(covered_)) return;
  if (origin.dropped() < tip_.added) throw Interrupted(source_.name() + " was replaced");
  if (origin.dropped() <= tip_.added + skipped_) return;
  const std::uint64_t lost = origin.dropped() - tip_.added - skipped_;
  const std::string what =
      fmt::format("{} dropped up to {} after {} that {} never got", source_.name(),
                  format_entries(lost), tip_.id.str(), target_.name());
  if (!options_.skip_gaps) throw std::runtime_error(what + ": --skip-gaps goes on without them");
  meter_.clear();
  note(what);
  skipped_ += lost;
}

void Mirror::confirm() {
  expect_tip(target_, target_.state().tip, tip_);
  count_landed();
}

void Mirror::count_landed() {
  landed_ = {sent_, tip_.id};
  moved_ = false;
  if (!failing_since_) return;
  meter_.clear();
  note(fmt::format("the bridge is running again, at {}", tip_.id.str()));
  failing_since_.reset();
}

void Mirror::wait_for_more() {
  const Clock::time_point deadline = Clock::now() + idle_check;
  while (!stop_requested() && !source_.wait_after(covered_) && Clock::now() < deadline) {
  }
}

void Mirror::back_off(const Interrupted& cause) {
  meter_.clear();
  if (!failing_since_) {
    failing_since_ = Clock::now();
    last_failure_.clear();
    delay_ = first_retry;
  }
  const shmstream::Millis patience = options_.give_up.value_or(patience_for_once);
  if ((options_.give_up || options_.once) && Clock::now() - *failing_since_ >= patience) {
    throw std::runtime_error(
        fmt::format("{}: gave up after {}", cause.what(), format_duration(patience)));
  }
  if (last_failure_ != cause.what()) note(fmt::format("{}: trying again", cause.what()));
  last_failure_ = cause.what();
  sleep_unless_stopped(delay_);
  delay_ = std::min(2 * delay_, slowest_retry);
}

}  // namespace shmctl
