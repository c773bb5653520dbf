#pragma once

#include <shmstream/batch.h>

#include <cstddef>
#include <cstdint>
#include <memory>
#include <vector>

#include "engine/log/series_list.h"
#include "engine/log/session.h"

namespace shmstream::engine {

class Feed;

/// The storage behind a Batch: its entries, and the pins or copies that keep their bytes in place.
/// It is reused, so that reading allocates only while batches are still growing.
class Loan {
 public:
  Loan() = default;
  Loan(const Loan&) = delete;
  Loan& operator=(const Loan&) = delete;
  ~Loan() { clear(); }

  /// Lets entries stay in shared memory under the session's upper pins, if nobody else has those.
  /// A read that can pin no more stops there, once it has `at_least` entries.
  void lend_from(Session& session, std::size_t at_least = 1);
  /// Lets a read stop once it has copied a lot, and has `at_least` entries.
  void settle_for(std::size_t at_least) { at_least_ = at_least; }
  /// Drops the entries and the pins.
  void clear();

  [[nodiscard]] std::size_t size() const { return list_.size(); }
  [[nodiscard]] bool empty() const { return list_.empty(); }
  [[nodiscard]] Entries entries() const { return list_.entries(); }
  [[nodiscard]] SeriesList& list() { return list_; }
  /// A loan that is cut to nothing lets go of its pins and copies, as its reader may now sleep.
  void truncate(std::size_t size) {
    list_.truncate(size);
    if (size == 0) start_over();
  }
  /// Whether a read should stop here, rather than copy more.
  [[nodiscard]] bool satisfied() const;

  /// Makes the entries from `first` on outlast the working pin, which is on `segment`. Only the
  /// last of them may be a large record.
  void secure(const SegmentView& segment, std::size_t first);
  /// Adds entries whose bytes will not last, and so are moved into the loan's own memory.
  void add_copy(Series series);
  /// Memory, aligned to eight, that lasts until clear().
  std::byte* allocate(std::size_t size);

  /// Wraps a loan that belongs to no Feed, and goes with the batch. `skip` entries are left out.
  static Batch into_batch(std::unique_ptr<Loan> loan, std::size_t skip = 0);

  /// Entries that were dropped before the first one here.
  std::uint64_t missed = 0;
  /// Whose batch this is, while the user has it.
  Feed* feed = nullptr;

 private:
  struct Buffer {
    std::unique_ptr<std::byte[]> bytes;  // NOLINT(modernize-avoid-c-arrays): left uninitialised
    std::size_t size;
  };

  void copy(Series& series);
  void start_over();
  /// Whether the seat's upper pins are this loan's to use.
  [[nodiscard]] bool has_pins() const;

  SeriesList list_;
  std::size_t at_least_ = ~std::size_t{0};
  Session* session_ = nullptr;
  std::size_t pins_ = 0;
  std::uint64_t pinned_segment_ = 0;
  std::vector<Buffer> buffers_;
  std::size_t buffer_ = 0;
  std::size_t buffer_used_ = 0;
  std::size_t copied_ = 0;
};

}  // namespace shmstream::engine
