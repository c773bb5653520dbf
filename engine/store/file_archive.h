#pragma once

#include <shmstream/info.h>

#include <functional>
#include <optional>
#include <vector>

#include "engine/log/loan.h"
#include "engine/store/block_reader.h"
#include "engine/store/files.h"

namespace shmstream::engine {

/// Entries that cannot be read from their file.
struct Damage {
  Position first{};
  Position end{};
  Problem problem;
};

/// Reads the log's files. Damage is reported, never returned.
class FileArchive final : public Archive {
 public:
  /// `directory` is null in a process that cannot reach it.
  FileArchive(const Region& region, const DataDir* directory)
      : region_(region), directory_(directory), reader_(region.charter().identity) {}

  void read(Session& session, Position from, std::size_t max, Loan& loan) override;
  Found find(Session& session, Id id) override;

  /// Reads every live entry below `end` from disk, and lists what is damaged.
  std::vector<Damage> check(Session& session, Position end,
                            const std::function<void(Position)>& progress);

 private:
  /// Loads the first block that holds or follows both `position` and `id`, or says what is wrong.
  std::optional<Damage> load(const FileSpan& span, Id before, Position position, Id id);
  std::optional<Damage> load_position(Session& session, Position position);
  [[nodiscard]] bool holds(Position position) const {
    return !entries_.empty() && position >= block_.header.first && position < block_.header.end();
  }

  const Region& region_;
  const DataDir* directory_;
  BlockReader reader_;
  /// The block that was loaded last, if there are entries.
  SeriesList entries_;
  FileKey file_;
  PlacedBlock block_;
};

}  // namespace shmstream::engine
