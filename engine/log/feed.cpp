#include "engine/log/feed.h"

#include <shmstream/limits.h>

#include <algorithm>

#include "engine/log/rollover.h"
#include "engine/log/seeking.h"
#include "engine/log/tombstones.h"
#include "engine/log/trim.h"
#include "shm/at_exit.h"

namespace shmstream::engine {
namespace {

using namespace std::chrono_literals;

/// A few times what a sleep and a wake cost.
constexpr Timeout longest_spin = 50us;

// Polling the line that a producer is writing takes it from that producer at every append. So when
// entries come faster than this, a reader that has drained the log lets some gather first.
constexpr std::uint64_t hot_ns_per_entry = 150;
constexpr std::uint64_t hot_pause_ns = 8000;

}  // namespace

Feed::Feed(std::shared_ptr<Host> host, SeatKind kind, Manner manner)
    : host_(std::move(host)),
      session_(*host_, kind),
      cursor_(session_, Cursor::Mode::follow),
      manner_(manner),
      spin_budget_(longest_spin) {
  session_.require_open();
  if (manner.durable_only && !session_.region().durable()) {
    session_.region().fail(
        Errc::invalid_argument,
        "it is a memory stream, so a read of durable entries only would never return");
  }
}

void Feed::rejoin() {
  session_.rejoin();
  Doorbell::renew_after_fork(doorbell_);
}

void Feed::seek(From from) {
  begin_call();
  enforce_limits(session_);
  const Tail start = resolve(session_, from);
  cursor_.seek(start.position);
  skip_ = start.top;
  if (doorbell_) doorbell_->arm({}, {});
}

void Feed::fetch(Loan& loan, std::size_t max) {
  cursor_.read(loan, max, until());
  // A start beyond the top hides the entries that are appended below it.
  while (!loan.empty() && loan.entries().front().id() <= skip_) {
    cursor_.seek(pass_hidden(session_, loan.entries().front(), skip_));
    loan.truncate(0);
    cursor_.read(loan, max, until());
  }
}

std::uint64_t Feed::backlog(std::uint64_t enough) {
  const Position end = std::min(session_.tail().position, until());
  return session_.transact([&](Transaction& tx) {
    if (cursor_.position() < tx.get(bounds_root).trimmed_to) return enough;
    std::uint64_t live = 0;
    for (Position at = cursor_.position(); at < end && live < enough;) {
      const Stretch stretch = stretch_at(tx, at);
      if (stretch.live) live += std::min(stretch.end, end) - at;
      at = stretch.end;
    }
    return live;
  });
}

std::size_t Feed::settle(Entries, Settlement) {
  session_.region().fail(Errc::invalid_argument,
                         "only a consumer's batch can be acked, nacked or extended");
}

shm::Signal& Feed::signal() const {
  Header& header = session_.region().header();
  return manner_.durable_only ? header.durable : header.appended.common();
}

void Feed::upkeep() {
  // Any transaction finishes the one that a dead process left half applied.
  session_.transact([](Transaction&) {});
  watch_for_orphan(session_);
}

template <class Look>
bool Feed::await(shm::Deadline& deadline, bool in_team, Look&& look) {
  // However the wait ends, the next member takes what is left or watches over this one's rows.
  const shm::AtExit pass_on([this] {
    if (queued_in_ != 0) [[unlikely]] {
      session_.region().header().appended.pass_on(std::exchange(queued_in_, 0));
    }
  });
  const bool adaptive = manner_.wait == Wait::adaptive;
  for (;;) {
    const bool spins =
        !deadline.is_zero() && (adaptive ? spin_budget_ >= 1us : manner_.wait == Wait::spin);
    cursor_.set_lingering(spins);
    if (look()) return true;
    hot_ = false;
    session_.require_open();
    const Timeout remaining = deadline.remaining();
    if (remaining == Timeout::zero()) return false;
    // A large team that spins takes the cores of its producers, and all but one spin in vain.
    if (spins && !(adaptive && team_ != 0) &&
        shm::spin_until(std::min(remaining, adaptive ? spin_budget_ : slow_tick), look)) {
      spin_budget_ = longest_spin;
      return true;
    }
    if (adaptive && team_pace_.hot()) {
      TeamPace::nap(deadline.remaining());
      continue;
    }
    if (manner_.wait != Wait::spin) {
      cursor_.set_lingering(false);
      shm::Deadline soon(adaptive ? 2 * longest_spin : Timeout::zero());
      soon.remaining();
      if (in_team && team_ != 0 && !manner_.durable_only) queued_in_ = team_;
      const shm::Signal::Ticket ticket =
          queued_in_ != 0 ? session_.region().header().appended.prepare(queued_in_)
                          : signal().prepare();
      if (look()) return true;
      session_.require_open();
      shm::Signal::wait(ticket, std::min({deadline.remaining(), due(), slow_tick}));
      spin_budget_ = soon.passed() ? spin_budget_ / 4 : longest_spin;
      if (look()) return true;
    }
    upkeep();
  }
}

void Feed::await_backlog(std::size_t min, shm::Deadline& deadline) {
  await(deadline, false,
        [&] { return backlog(min) >= min || session_.glance().fate() != Fate::open; });
}

std::unique_ptr<Loan> Feed::borrow(std::size_t at_least) {
  std::unique_ptr<Loan> loan = std::move(spare_loans_[spare_loans_[0] ? 0 : 1]);
  if (!loan) loan = std::make_unique<Loan>();
  if (session_.may_lend()) {
    loan->lend_from(session_, at_least);
  } else {
    loan->settle_for(at_least);
  }
  return loan;
}

void Feed::take_back(std::unique_ptr<Loan> loan) noexcept {
  keep_spare(std::move(loan));
  if (--lent_ == 0 && closed_) delete this;
}

void Feed::close(Feed* feed) noexcept {
  feed->leave();
  Doorbell::discard(feed->doorbell_);
  feed->closed_ = true;
  if (feed->lent_ == 0) delete feed;
}

void Feed::keep_spare(std::unique_ptr<Loan> loan) noexcept {
  loan->clear();
  spare_loans_[spare_loans_[0] ? 1 : 0] = std::move(loan);
}

void Feed::note_pace(std::size_t entries) {
  hot_ = false;
  if (cursor_.slots_drained() < 2) return;
  const std::uint64_t now = shm::cycles();
  hot_ = now - std::exchange(drained_at_, now) < shm::cycles_in(entries * hot_ns_per_entry);
}

Batch Feed::read(const ReadRequest& request) {
  begin_call();
  if (request.max == 0 || request.min > request.max) {
    session_.region().fail(Errc::invalid_argument,
                           "a read's maximum must be at least 1, and not below its minimum");
  }
  shm::Deadline deadline(request.timeout);
  if (team_pace_.spare() && manner_.wait == Wait::adaptive) [[unlikely]] {
    TeamPace::nap(deadline.remaining());
  }
  if (request.min > 1) await_backlog(request.min, deadline);
  const bool lags = hot_ && request.timeout > Timeout::zero();
  cursor_.set_keeping_back(lags && request.min <= 1);
  if (lags) shm::pause_from(drained_at_, shm::cycles_in(hot_pause_ns));

  std::unique_ptr<Loan> loan = borrow(std::max<std::size_t>(request.min, 1));

  std::uint64_t events = 0;
  const auto look = [&] {
    events = session_.glance().events();
    fetch(*loan, request.max);
    return !loan->empty() || loan->missed != 0;
  };
  if (!await(deadline, true, look)) {
    keep_spare(std::move(loan));
    watch_for_orphan(session_);
    if (doorbell_) doorbell_->arm({cursor_.position(), events, manner_.durable_only}, due());
    return {};
  }
  note_pace(loan->size());
  if (const std::uint64_t missed = loan->missed; missed != 0 && manner_.on_gap == OnGap::raise) {
    throw GapError(missed,
                   fmt::format("stream {}: {} entries were dropped before they were read; read "
                               "again to go on after them",
                               quote(session_.region().name()), missed));
  }
  loan->feed = this;
  ++lent_;
  return Loan::into_batch(std::move(loan));
}

int Feed::fd() {
  begin_call();
  if (!doorbell_) doorbell_ = std::make_unique<Doorbell>(host_);
  return doorbell_->fd();
}

std::optional<std::size_t> Feed::wait_any(std::span<Feed* const> feeds, Timeout timeout) {
  static_assert(limits::wait_sources == shm::Signal::max_tickets);
  // Each call starts one further on, so that a busy source cannot hide the others.
  thread_local std::size_t turn = 0;
  const std::size_t start = turn++;
  std::array<shm::Signal::Ticket, limits::wait_sources> tickets{};
  shm::Deadline deadline(timeout);
  for (bool prepared = false;; prepared = !prepared) {
    Timeout nap = std::min(deadline.remaining(), slow_tick);
    for (std::size_t step = 0; step < feeds.size(); ++step) {
      const std::size_t index = (start + step) % feeds.size();
      Feed& feed = *feeds[index];
      feed.begin_call();
      watch_for_orphan(feed.session_);
      if (prepared) tickets[index] = feed.signal().prepare();
      if (feed.session_.glance().fate() != Fate::open || feed.backlog(1) != 0) return index;
      nap = std::min(nap, feed.due());
    }
    if (deadline.passed()) return std::nullopt;
    if (prepared) shm::Signal::wait_any({tickets.data(), feeds.size()}, nap);
  }
}

}  // namespace shmstream::engine
