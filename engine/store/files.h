#pragma once

// The heap's index of the log files. Only the checkpointer's role changes it.

#include <cstdint>
#include <vector>

#include "engine/log/session.h"
#include "engine/store/data_dir.h"

namespace shmstream::engine {

/// The entries that are to be read from one file. The spans of a stream follow on without a break.
struct FileSpan {
  Id last;
  Position first{};
  Position end{};
  FileKey file;
  /// How much of the file is known to be durable. It may hold more, which another file repeats.
  std::uint64_t bytes = 0;

  [[nodiscard]] shm::Key position_key() const { return ordinal(end); }
  [[nodiscard]] shm::Key id_key() const { return to_key(last); }
};

struct Files {
  std::uint64_t bytes;
  std::uint32_t count;
  /// 1 while the last file ends where its span does and has no writer, so the next may go on in it.
  std::uint32_t resumable;
  shm::RadixTree<FileSpan, &FileSpan::position_key> by_position;
  shm::RadixTree<FileSpan, &FileSpan::id_key> by_id;
};

static_assert(sizeof(FileSpan) == 48);

inline constexpr auto files_root = root<Files>(Root::files);

/// Adds a span after the others, or replaces the last if it is of the same file.
void extend_files(Transaction& tx, const FileSpan& span);
void drop_file(Transaction& tx, Ref<FileSpan> span);
std::vector<FileSpan> list_files(Session& session);

}  // namespace shmstream::engine
