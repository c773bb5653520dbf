#pragma once

#include <shmstream/stream.h>

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "tools/io/output.h"
#include "tools/transfer/transfer.h"

namespace shmctl {

/// The key of a backup's first line, and the version of the lines that follow.
inline constexpr std::string_view backup_header = "shmstream_backup";
inline constexpr std::uint64_t backup_format = 1;

/// Everything in a backup but the entries, taken from a live stream without stopping it.
///
/// The order of looking makes it safe: a group's cursor, then its pending rows, then the stream's
/// top. So an entry up to the cursor is in the rows unless it was acked, and no cursor or row is
/// beyond the entries that the backup goes on to copy.
class Snapshot {
 public:
  explicit Snapshot(const shmstream::Stream& stream);

  [[nodiscard]] const shmstream::StreamInfo& info() const { return info_; }

  /// The line before the entries.
  void write_header(Output& out) const;
  /// The lines after them. Adds the groups and rows to `totals`.
  void write_state(Output& out, Transferred& totals) const;

 private:
  /// Smaller than a PendingRow: there may be many millions.
  struct Row {
    shmstream::Id id;
    shmstream::Time delivered;
    std::uint32_t deliveries;
    /// An index into SavedGroup::consumers, or no_owner.
    std::uint32_t owner;
  };
  static constexpr std::uint32_t no_owner = ~std::uint32_t{0};

  struct SavedGroup {
    shmstream::GroupInfo info;
    std::vector<std::string> consumers;
    std::vector<Row> rows;
  };

  static SavedGroup save(const shmstream::Group& group);
  static void write_group(Output& out, const SavedGroup& group);

  std::vector<SavedGroup> groups_;
  shmstream::StreamInfo info_;
};

}  // namespace shmctl
