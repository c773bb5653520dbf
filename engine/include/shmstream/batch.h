#pragma once

#include <shmstream/entries.h>
#include <shmstream/export.h>

#include <cstddef>
#include <cstdint>
#include <utility>

namespace shmstream {

namespace engine {
class Loan;
}

/// Entries on loan from a stream. Their views stay valid until the batch is destroyed, whatever
/// happens to the stream or to the handle that read it. Use it on that handle's thread.
///
/// A reader or consumer lends one batch at a time straight from shared memory. While that one
/// lives, its further batches are copies.
class SHMSTREAM_API [[nodiscard]] Batch : public Entries {
 public:
  Batch() = default;
  Batch(Batch&& other) noexcept { swap(other); }
  Batch& operator=(Batch&& other) noexcept {
    Batch(std::move(other)).swap(*this);
    return *this;
  }
  Batch(const Batch&) = delete;
  Batch& operator=(const Batch&) = delete;
  ~Batch() {
    if (loan_ != nullptr) give_back();
  }

  /// False when the read found nothing: no entry and no gap.
  explicit operator bool() const { return !empty() || missed_ != 0; }

  /// How many entries were dropped just before this batch. See OnGap::report.
  [[nodiscard]] std::uint64_t missed() const { return missed_; }

  // The next three are for a Consumer's batches. On any other that has entries they throw.

  /// Acknowledges the entries that this consumer still holds, and returns their number. One that
  /// was nacked, or has gone to another member, stays pending.
  std::size_t ack();
  /// Hands the entries that are still pending back to the group, to come again after `delay`.
  std::size_t nack(Millis delay = {});
  /// Restarts their `redeliver_after` lease. Returns how many this consumer still holds.
  std::size_t extend();

 private:
  friend struct engine::Access;

  void give_back() noexcept;
  void swap(Batch& other) noexcept {
    std::swap(loan_, other.loan_);
    std::swap<Entries>(*this, other);
    std::swap(missed_, other.missed_);
  }

  engine::Loan* loan_ = nullptr;
  std::uint64_t missed_ = 0;
};

}  // namespace shmstream
