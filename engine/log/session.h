#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <utility>

#include "engine/log/host.h"
#include "engine/log/segment_table.h"
#include "engine/log/segment_view.h"
#include "engine/log/state.h"
#include "shm/clock.h"
#include "shm/fork_mark.h"

namespace shmstream::engine {

enum class SeatKind : std::uint32_t { call, producer, reader, consumer };

/// One thread's means of working on a stream: a seat, a transaction and a clock.
class Session {
 public:
  /// Only readers and consumers in the lowest seats lend batches from shared memory. With two pins
  /// each, batches that are kept for ever can take no more than half of the smallest pool.
  static constexpr std::size_t lending_seats = 32;

  /// A busy producer in one of the next seats keeps its segment pinned between calls, which saves
  /// it a fence in each. If it falls idle, the pool goes on without that one block.
  static constexpr std::size_t anchor_seats = 8;
  static constexpr std::size_t anchor_pin = shm::Seat::pin_count - 1;

  Session(Host& host, SeatKind kind);
  Session(const Session&) = delete;
  Session& operator=(const Session&) = delete;
  ~Session();

  [[nodiscard]] bool forked() const { return process_.forked(); }
  /// In a forked child: leaves the parent its seat, and takes another.
  void rejoin();

  [[nodiscard]] Host& host() const { return host_; }
  [[nodiscard]] const Region& region() const { return region_; }
  [[nodiscard]] const Glance& glance() const { return glance_; }
  [[nodiscard]] shm::Presence presence() const { return presence_; }
  [[nodiscard]] shm::Seat& seat() const { return *seat_; }
  [[nodiscard]] shm::SeatId seat_id() const { return region_.seats().id_of(*seat_); }
  [[nodiscard]] bool may_lend() const {
    return static_cast<std::size_t>(seat_id()) <= lending_seats;
  }
  [[nodiscard]] bool may_anchor() const {
    return !may_lend() && static_cast<std::size_t>(seat_id()) <= lending_seats + anchor_seats;
  }
  [[nodiscard]] std::uint64_t commits() const { return tx_->commits(); }
  std::uint64_t now_ms() { return clock_.now_ms(); }
  Archive& archive();
  /// For scanning the log on a hot path, as it keeps its memory. The user clears it.
  Loan& scratch_loan();

  template <class Body>
  auto transact(Body&& body) {
    return tx_->run(std::forward<Body>(body));
  }

  template <class T>
  T read(Ref<T> record) {
    return transact([&](Transaction& tx) { return tx.get(record); });
  }

  /// Long work, in as many transactions as it needs. Calls `step(tx, state)` until that returns
  /// false. `state` is rolled back with a transaction that runs again.
  template <class State, class Step>
  State stepwise(State state, Step&& step) {
    constexpr int steps_per_transaction = 256;
    bool more = true;
    do {
      state = transact([&](Transaction& tx) {
        State next = state;
        int steps = 0;
        do {
          more = step(tx, next);
        } while (more && tx.has_room() && !tx.doomed() && ++steps < steps_per_transaction);
        return next;
      });
    } while (more);
    return state;
  }

  /// Pins the segment, and says whether it is still in service.
  [[nodiscard]] bool pin(const Segment& segment) const {
    seat_->pin(segment.block.index);
    return glance_.resident(segment);
  }

  /// Pins the segment that `choose(tx, table)` gives. The view is not valid if it gives none.
  template <class Choose>
  SegmentView pin_chosen(Choose&& choose) {
    for (;;) {
      const std::optional<Segment> segment =
          transact([&](Transaction& tx) { return choose(tx, SegmentTable(tx, region_)); });
      if (!segment) return {};
      last_chosen_ = segment->number;
      if (pin(*segment)) return {region_, *segment};
    }
  }
  /// A guess at the number of the segment that the next search will find.
  [[nodiscard]] std::uint64_t last_chosen() const { return last_chosen_; }

  SegmentView pin_current();
  Tail tail();
  /// The first position at or above both the head and `id`.
  Found locate(Id id);
  struct Located {
    Found found;
    /// If valid, it is pinned, and has the entry in `slot`.
    SegmentView view;
    std::uint32_t slot = 0;
  };
  /// The same, within a PinScope.
  Located locate_pinned(Id id);

  /// Whether the region's file has been deleted. Asking takes a system call, so this does it once a
  /// second, and says no in between.
  [[nodiscard]] bool finds_file_deleted();
  /// Throws Errc::gone if the stream is.
  void require_open() const;
  void note_change() const {
    if (region_.durable()) host_.note_change();
  }
  /// Wakes the readers, after a transaction that counted an event.
  void announce() const;

  /// Who has the seat's upper pins: a batch, a reservation, or null.
  const void* lender = nullptr;

 private:
  void sit();

  shm::ForkMark process_;
  shm::Seat* seat_ = nullptr;
  Glance glance_;
  shm::WallClock clock_;
  const Region& region_;
  Host& host_;
  SeatKind kind_;
  shm::Presence presence_{};
  std::uint64_t file_seen_ms_ = now_ms();
  std::uint64_t last_chosen_ = 0;
  std::optional<Transaction> tx_;
  std::unique_ptr<Archive> archive_;
  std::unique_ptr<Loan> scratch_loan_;
};

/// Drops the session's working pin at the end of a scope, so that an idle handle holds nothing.
class PinScope {
 public:
  explicit PinScope(const Session& session) : seat_(session.seat()) {}
  PinScope(const PinScope&) = delete;
  PinScope& operator=(const PinScope&) = delete;
  ~PinScope() { seat_.unpin(); }

 private:
  shm::Seat& seat_;
};

}  // namespace shmstream::engine
