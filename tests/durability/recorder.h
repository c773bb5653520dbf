#pragma once

// A machine for one stream, whose disk records every call and can be made to fail or to hang.

#include <functional>
#include <map>
#include <memory>
#include <mutex>
#include <optional>
#include <vector>

#include "engine/region/region.h"
#include "engine/store/disk.h"
#include "tests/durability/platter.h"
#include "tests/durability/site.h"

namespace shmstream::test {

/// The time just before the disk call of this number.
using Moment = std::size_t;

class Recorder {
 public:
  struct Fault {
    int error = 0;
    /// A write takes only half of its bytes.
    bool short_write = false;
  };
  /// Called before each disk call, on its thread. It may block.
  using Hook = std::function<Fault(DiskCall::Kind)>;

  struct Step {
    /// The durable mark just before the call.
    Id mark;
    DiskCall call;
  };

  /// It starts with no region, and with the files of `start`.
  explicit Recorder(Platter start = {}, Hook hook = {});

  /// Nothing if the stream is missing and is not to be created.
  std::optional<Stream> open(const Options& options = {});
  void remove();

  [[nodiscard]] Moment now() const;
  [[nodiscard]] const Platter& start() const { return start_; }
  /// The calls so far, then a step for the present.
  [[nodiscard]] std::vector<Step> steps() const;
  [[nodiscard]] const Location& location() const { return site_.location(); }

 private:
  class RecordingDisk;

  [[nodiscard]] engine::DiskFactory disks();
  [[nodiscard]] Id mark() const;

  Site site_;
  Platter start_;
  Hook hook_;
  mutable std::mutex mutex_;
  std::vector<Step> steps_;
  std::map<ino_t, std::size_t> file_of_inode_;
  std::size_t files_made_;
  /// A mapping that the stream's processes cannot notice.
  std::unique_ptr<engine::Region> region_;
};

}  // namespace shmstream::test
