#include "shm/seats.h"

#include <algorithm>

namespace shmstream::shm {
namespace {

bool take_if_free(Seat& seat, Presence me) {
  Presence owner = seat.owner.load(std::memory_order_relaxed);
  return owner == Presence::nobody &&
         seat.owner.compare_exchange_strong(owner, me, std::memory_order_acquire);
}

}  // namespace

std::span<Seat> SeatTable::used() const {
  return seats_.first(std::min<std::size_t>(used_.load(std::memory_order_seq_cst), seats_.size()));
}

Seat* SeatTable::take(Presence me, std::size_t lowest) const {
  constexpr std::size_t seats_per_page = page / sizeof(Seat);
  for (;;) {
    const std::span<Seat> known = used();
    for (Seat& seat : known.subspan(std::min(lowest, known.size()))) {
      if (take_if_free(seat, me)) return &seat;
    }
    // Probing costs a system call for each seat, so it is done once for each new page of them.
    if (known.size() % seats_per_page == 0) {
      for (Seat& seat : known) {
        if (take_from_dead(seat, me)) return &seat;
      }
      if (known.size() == seats_.size() || !mapping_.reserve(&seats_[known.size()], page)) {
        return lowest == 0 ? nullptr : take(me, 0);
      }
    }
    raise(used_, static_cast<std::uint32_t>(known.size() + 1));
  }
}

bool SeatTable::take_from_dead(Seat& seat, Presence me) const {
  Presence owner = seat.owner.load(std::memory_order_acquire);
  return owner != Presence::nobody && owner != me && !mapping_.alive(owner) &&
         seat.owner.compare_exchange_strong(owner, me, std::memory_order_acquire);
}

void SeatTable::clear(Seat& seat) {
  seat.intent.store(0, std::memory_order_release);
  for (std::size_t index = 0; index < Seat::pin_count; ++index) seat.unpin(index);
}

void SeatTable::leave(Seat& seat) {
  clear(seat);
  seat.owner.store(Presence::nobody, std::memory_order_release);
}

bool SeatTable::pinned(std::uint32_t block) const {
  return std::ranges::any_of(used(), [&](const Seat& seat) {
    return std::ranges::any_of(seat.pins, [&](const auto& pin) {
      return pin.load(std::memory_order_seq_cst) == block;  // [pin]
    });
  });
}

}  // namespace shmstream::shm
