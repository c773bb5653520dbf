#pragma once

#include <array>
#include <cstdint>
#include <functional>
#include <optional>

#include "engine/log/cursor.h"
#include "engine/store/block_format.h"
#include "engine/store/files.h"

namespace shmstream::engine {

/// Copies the log into the files of one epoch.
class LogWriter {
 public:
  LogWriter(Session& session, const DataDir& directory, Disk& disk, std::uint32_t epoch)
      : session_(session),
        directory_(directory),
        disk_(disk),
        cursor_(session, Cursor::Mode::raw),
        next_{epoch, 0} {}

  /// Goes on in a file that its last writer left whole.
  void resume(const FileSpan& span);

  /// Writes and syncs entries from `mark` towards the tail, about `most_bytes` at most. Returns the
  /// file's span with them in it. After a failure the next call writes them again, to a new file:
  /// once a sync has failed, no later one on that file can be believed.
  /// `meanwhile()` is called once the write has been started.
  FileSpan write(Position mark, std::uint64_t most_bytes, bool awaited,
                 const std::function<void()>& meanwhile);

  /// Whether the next write has been made ready.
  [[nodiscard]] bool has_next() const { return loads_[1].first == span_.end; }

  /// The next write starts a new file.
  void close_file() { file_ = {}; }
  /// What the open file holds.
  [[nodiscard]] std::optional<FileSpan> span() const {
    return file_ ? std::optional{span_} : std::nullopt;
  }
  /// The file that the next write goes to.
  [[nodiscard]] FileKey current_file() const { return file_ ? span_.file : next_; }

 private:
  /// A sync leaves the disk idle for a while, so a backlog goes in several writes for each.
  static constexpr std::size_t loads_per_sync = 3;

  /// The entries of one write.
  struct Load {
    BlockBuilder blocks;
    Position first = Position::end_of_time;
    Position end{};
    Id last;
  };

  void fill(Load& load, Position first, std::uint64_t most_bytes);
  FileSpan append(std::uint64_t most_bytes, bool awaited, const std::function<void()>& meanwhile);
  void discard_unsynced() noexcept;

  Session& session_;
  const DataDir& directory_;
  Disk& disk_;
  Cursor cursor_;
  Loan loan_;
  FileKey next_;
  shm::Descriptor file_;
  FileSpan span_;
  /// One is filled while the other is being written.
  std::array<Load, 2> loads_;
};

}  // namespace shmstream::engine
