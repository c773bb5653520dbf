#include "engine/log/session.h"

#include <shmstream/limits.h>

#include "engine/log/loan.h"
#include "engine/log/recycler.h"

namespace shmstream::engine {

Session::Session(Host& host, SeatKind kind)
    : glance_(host.region().heap()), region_(host.region()), host_(host), kind_(kind) {
  sit();
}

Session::~Session() {
  if (!forked()) shm::SeatTable::leave(*seat_);
}

void Session::sit() {
  presence_ = host_.presence();
  std::size_t lowest = 0;
  if (kind_ == SeatKind::producer) lowest = lending_seats;
  if (kind_ == SeatKind::call) lowest = lending_seats + anchor_seats;
  shm::Seat* seat = region_.seats().take(presence_, lowest);
  if (seat == nullptr && region_.seats().used().size() < limits::handles) region_.exhausted(true);
  if (seat == nullptr) {
    region_.fail(Errc::limit,
                 fmt::format("all {} of its handles are in use; close some producers, readers or "
                             "consumers",
                             limits::handles));
  }
  seat_ = seat;
  tx_.emplace(region_.heap(), presence_, static_cast<std::size_t>(seat_id()));
  settle_seat(*this, *seat_);
  seat_->pid.store(getpid(), std::memory_order_relaxed);
  seat_->kind.store(static_cast<std::uint32_t>(kind_), std::memory_order_relaxed);
}

void Session::rejoin() {
  sit();
  process_ = {};
  lender = nullptr;
}

Archive& Session::archive() {
  if (!archive_) archive_ = host_.open_archive();
  return *archive_;
}

Loan& Session::scratch_loan() {
  if (!scratch_loan_) scratch_loan_ = std::make_unique<Loan>();
  return *scratch_loan_;
}

SegmentView Session::pin_current() {
  return pin_chosen([](Transaction&, const SegmentTable& segments) { return segments.current(); });
}

Tail Session::tail() {
  const PinScope scope(*this);
  const SegmentView view = pin_current();
  return view.tail_after(view.count_runs());
}

Found Session::locate(Id id) {
  const PinScope scope(*this);
  return locate_pinned(id).found;
}

Session::Located Session::locate_pinned(Id id) {
  Position head{};
  bool on_disk = false;
  const auto choose = [&](Transaction& tx, const SegmentTable& segments) {
    head = tx.get(bounds_root).head;
    on_disk = head < tx.get(log_root).resident_first;
    return id == Id::min() ? std::nullopt : segments.opened_by(id.previous());
  };
  Located located{{}, pin_chosen(choose)};
  if (located.view) {
    std::tie(located.found, located.slot) = located.view.find(id);
  } else if (on_disk && id != Id::min() && region_.durable()) {
    seat_->unpin();
    located.found = archive().find(*this, id);
    // A trim may have taken the file during the search.
    head = glance_.head();
  }
  if (located.found.position < head) located = {{head, false}, {}};
  return located;
}

bool Session::finds_file_deleted() {
  constexpr std::uint64_t period_ms = 1000;
  // The difference wraps if the clock steps back, which makes a look due.
  if (now_ms() - file_seen_ms_ < period_ms) return false;
  file_seen_ms_ = now_ms();
  return !region_.mapping().linked();
}

void Session::require_open() const {
  const Fate fate = glance_.fate();
  if (fate == Fate::open) return;
  region_.fail(Errc::gone, fate == Fate::removed
                               ? "it was removed"
                               : "its region file was deleted while in use; open the stream again");
}

void Session::announce() const {
  region_.header().appended.notify_all();
  region_.header().durable.notify();
}

}  // namespace shmstream::engine
