#pragma once

#include <shmstream/reader.h>

#include <array>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <optional>
#include <span>

#include "engine/log/cursor.h"
#include "engine/log/doorbell.h"
#include "engine/log/loan.h"
#include "engine/log/session.h"
#include "engine/log/team_pace.h"

namespace shmstream::engine {

/// What a Consumer can do with entries that it holds.
struct Settlement {
  enum class Kind : std::uint8_t { ack, nack, extend };

  Kind kind;
  Millis delay{};
};

/// The engine of a Reader, and the base of a Consumer's: batches, and the ways of waiting for them.
class Feed {
 public:
  struct Manner {
    Wait wait;
    OnGap on_gap;
    bool durable_only;
  };

  Feed(std::shared_ptr<Host> host, SeatKind kind, Manner manner);
  virtual ~Feed() = default;

  /// The user's handle is gone. The feed goes now, or with the last of its batches.
  static void close(Feed* feed) noexcept;

  Batch read(const ReadRequest& request);
  void take_back(std::unique_ptr<Loan> loan) noexcept;
  void seek(From from);
  int fd();
  static std::optional<std::size_t> wait_any(std::span<Feed* const> feeds, Timeout timeout);

  /// `entries` are in ID order. Returns how many it applied to.
  virtual std::size_t settle(Entries entries, Settlement settlement);

 protected:
  /// Adds what there is now, without waiting.
  virtual void fetch(Loan& loan, std::size_t max);
  /// How many entries a fetch could return now, counting no further than `enough` needs.
  virtual std::uint64_t backlog(std::uint64_t enough);
  /// After a fetch or backlog() that found nothing: when time alone may change that.
  virtual Timeout due() { return forever; }
  virtual void rejoin();
  virtual void leave() noexcept {}

  void begin_call() {
    if (session_.forked()) [[unlikely]] {
      rejoin();
    }
  }
  /// Feeds of one team share their entries, and so are woken one at a time. Zero is no team.
  void set_team(std::uint32_t team) { team_ = team; }
  [[nodiscard]] TeamPace& team_pace() { return team_pace_; }
  [[nodiscard]] Session& session() { return session_; }
  [[nodiscard]] Cursor& cursor() { return cursor_; }
  /// The end of what this feed may read.
  [[nodiscard]] Position until() const {
    return manner_.durable_only ? session_.glance().mark() : Position::end_of_time;
  }

 private:
  [[nodiscard]] shm::Signal& signal() const;
  /// After a wait in vain: looks for what nobody lived to announce.
  void upkeep();
  /// Spins or sleeps until `look()` finds something. False after the deadline.
  template <class Look>
  bool await(shm::Deadline& deadline, bool in_team, Look&& look);
  void await_backlog(std::size_t min, shm::Deadline& deadline);
  std::unique_ptr<Loan> borrow(std::size_t at_least);
  void keep_spare(std::unique_ptr<Loan> loan) noexcept;
  void note_pace(std::size_t entries);

  std::shared_ptr<Host> host_;
  Session session_;
  Cursor cursor_;
  Manner manner_;
  /// Entries up to this ID are not for this reader.
  Id skip_;
  Timeout spin_budget_;
  /// When a read last drained several slots, and whether they had come very fast.
  std::uint64_t drained_at_ = 0;
  bool hot_ = false;
  TeamPace team_pace_;
  std::uint32_t team_ = 0;
  /// The team in whose queue this read has waited.
  std::uint32_t queued_in_ = 0;
  bool closed_ = false;
  /// Batches that the user has. They stay on one thread, so this needs no atomic count.
  std::size_t lent_ = 0;
  std::array<std::unique_ptr<Loan>, 2> spare_loans_;
  std::unique_ptr<Doorbell> doorbell_;
};

}  // namespace shmstream::engine
