#pragma once

#include <shmstream/stream.h>

#include <cstdint>
#include <optional>
#include <string_view>

#include "tools/io/feeder.h"
#include "tools/transfer/entry_cursor.h"
#include "tools/transfer/importer.h"

namespace shmctl {

/// Imports entries that bring their IDs. The stream's top ID says how far an earlier run came, so
/// resuming needs no other record.
class IdImporter : public Importer {
 public:
  IdImporter(ImportJob& job, const shmstream::Options& open);

  void add(std::string_view line) override;
  void close() override { stream_.sync(); }

 protected:
  void add_entry(const Record& record);

  ImportJob& job_;
  Feeder feeder_;
  const shmstream::Stream& stream_ = feeder_.stream();
  /// The stream as this run found it.
  shmstream::StreamInfo before_;

 private:
  void expect_imported(const Record& record);

  shmstream::Id previous_;
  std::optional<EntryCursor> cursor_;
  shmstream::StreamInfo latest_;
  /// Entries of the file that the stream is taken to have had, and dropped.
  std::uint64_t absent_ = 0;
};

}  // namespace shmctl
