#pragma once

#include <shmstream/batch.h>
#include <shmstream/consumer.h>
#include <shmstream/export.h>
#include <shmstream/id.h>
#include <shmstream/info.h>

#include <cstddef>
#include <cstdint>
#include <limits>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

namespace shmstream {

namespace engine {
struct GroupHandle;
}

inline constexpr std::size_t unlimited = std::numeric_limits<std::size_t>::max();

/// What deleting an entry does about the groups that refer to it.
enum class RefPolicy : std::uint8_t {
  keep,    ///< KEEPREF: pending rows stay, without data.
  remove,  ///< DELREF: pending rows go too, in every group.
  acked,   ///< ACKED: the entry goes only if every group has read it and none has it pending.
};

/// The outcome for one ID. The numbers are Redis's.
enum class Deletion : std::int8_t { absent = -1, deleted = 1, referenced = 2 };

/// Delivery counts stop here. It is what NackMode::fatal sets.
inline constexpr std::uint32_t fatal_deliveries = std::numeric_limits<std::uint32_t>::max();

struct PendingRow {
  Id id;
  /// Nothing for a nacked row.
  std::optional<std::string> consumer;
  /// The last delivery. The epoch for a nacked row.
  Time delivered;
  std::uint32_t deliveries = 0;
};

struct PendingQuery {
  Id first = Id::min();
  Id last = Id::max();
  std::size_t count = unlimited;
  std::optional<std::string_view> consumer{};
  Millis min_idle{0};
};

struct PendingSummary {
  std::uint64_t count = 0;
  Id first;
  Id last;
};

struct ClaimOptions {
  Millis min_idle{0};
  /// IDLE and TIME: the delivery time to record. The future counts as now.
  std::optional<Time> delivered{};
  /// RETRYCOUNT.
  std::optional<std::uint32_t> deliveries{};
  /// Make a row for an entry that exists and is not pending.
  bool force = false;
  /// JUSTID: do not count this as a delivery.
  bool just_id = false;
  /// LASTID: raise the cursor to this.
  std::optional<Id> last_id{};
};

struct AutoClaimed {
  /// Where to go on, or 0-0 at the end.
  Id next;
  Batch entries;
  /// Rows that were dropped because their data is gone.
  std::vector<Id> purged;
};

struct IdleClaimed {
  Batch entries;
  /// Each entry's row as it was before the claim.
  std::vector<PendingRow> before;
};

enum class NackMode : std::uint8_t {
  silent,  ///< The delivery does not count.
  fail,    ///< It counts.
  fatal,   ///< The count becomes fatal_deliveries.
};

struct NackOptions {
  NackMode mode = NackMode::fail;
  /// RETRYCOUNT, which overrides the mode.
  std::optional<std::uint32_t> deliveries{};
  /// Make a row for an entry that exists and is not pending.
  bool force = false;
};

/// Names some of the GroupSettings. Those left out stay as they are.
struct GroupChange {
  std::optional<Millis> redeliver_after{};
  std::optional<std::uint32_t> max_deliveries{};
};

/// A dead letter starts with these four fields; the entry's own follow. It goes to the stream
/// named by Stream::dead_letter_name().
namespace dead_letter {
inline constexpr std::string_view stream_field = "origin-stream";
inline constexpr std::string_view group_field = "origin-group";
inline constexpr std::string_view id_field = "origin-id";
inline constexpr std::string_view deliveries_field = "deliveries";
}  // namespace dead_letter

/// A consumer group. Copyable and thread-safe. Once it is destroyed, calls throw Errc::no_group.
class SHMSTREAM_API Group {
 public:
  [[nodiscard]] const std::string& name() const;

  /// Joins the group. A name that a live Consumer holds is Errc::busy.
  [[nodiscard]] Consumer consumer(std::string_view name, const ConsumerOptions& options = {}) const;

  void configure(const GroupChange& change) const;
  /// XGROUP SETID. Pending rows stay.
  void seek(From from) const;

  [[nodiscard]] GroupInfo info() const;
  /// In byte order of name.
  [[nodiscard]] std::vector<ConsumerInfo> consumers() const;
  [[nodiscard]] PendingSummary pending_summary() const;
  /// In ID order.
  [[nodiscard]] std::vector<PendingRow> pending(const PendingQuery& query = {}) const;

  /// False if it was there already.
  bool create_consumer(std::string_view name) const;
  /// Hands the consumer's pending rows back to the group, and returns their number.
  std::uint64_t remove_consumer(std::string_view name) const;
  /// XGROUP DELCONSUMER: the same, but the rows are dropped and never come again.
  std::uint64_t discard_consumer(std::string_view name) const;

  /// XACK. Returns how many rows it dropped.
  std::size_t ack(std::span<const Id> ids) const;
  /// XACKDEL. `absent` means not pending in this group.
  std::vector<Deletion> ack_and_erase(std::span<const Id> ids,
                                      RefPolicy policy = RefPolicy::keep) const;
  /// XNACK. Returns how many rows it released.
  std::size_t nack(std::span<const Id> ids, const NackOptions& options = {}) const;
  /// Sets a row as a backup had it, whether or not its entry exists.
  void restore(const PendingRow& row) const;

  // The Redis-style reads. The consumer is a mere name, made on first use and tied to no process.
  // They never wait (see Watch), their batches are copies, and a gap comes in Batch::missed().

  /// XREADGROUP with `>`.
  Batch read_new(std::string_view consumer, std::size_t count, bool no_ack = false) const;
  /// XREADGROUP with an ID: the consumer's own rows after it, deleted ones included.
  Batch read_pending(std::string_view consumer, Id after, std::size_t count) const;
  /// The CLAIM half of XREADGROUP: nacked rows, then the longest idle.
  IdleClaimed claim_idle(std::string_view consumer, Millis min_idle, std::size_t count) const;
  /// XCLAIM.
  Batch claim(std::string_view consumer, std::span<const Id> ids,
              const ClaimOptions& options = {}) const;
  /// XAUTOCLAIM.
  AutoClaimed auto_claim(std::string_view consumer, Millis min_idle, Id start,
                         std::size_t count = 100, bool just_id = false) const;

 private:
  friend class Stream;
  explicit Group(std::shared_ptr<const engine::GroupHandle> handle);

  std::shared_ptr<const engine::GroupHandle> handle_;
};

}  // namespace shmstream
