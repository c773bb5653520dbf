#pragma once

#include <shmstream/id.h>
#include <shmstream/info.h>

#include <cstdint>
#include <optional>
#include <string_view>

#include "tools/io/file.h"

namespace shmctl {

/// The lines of a file that have gone by, blank ones aside.
struct LinesSeen {
  std::uint64_t count = 0;
  std::uint64_t hash = 0;

  void add(std::string_view line);
};

/// How far the import of a plain file came: these lines were in the stream when it had this top
/// ID and had taken this many entries.
struct Bookmark {
  enum class State : std::uint64_t {
    running,   ///< Later lines may have landed too.
    stopped,   ///< No later line did.
    complete,  ///< The file had no more.
  };

  State state = State::running;
  LinesSeen lines;
  shmstream::Id top_id;
  std::uint64_t entries_added = 0;
};

/// Keeps the bookmark of one file and one stream. It lies beside the stream's data, so that it
/// lasts as long. Files are told apart by their first line, since a pipe has no name.
class BookmarkFile {
 public:
  /// Throws if another import holds it.
  BookmarkFile(const shmstream::StreamInfo& stream, std::string_view first_line);

  [[nodiscard]] std::optional<Bookmark> load() const;
  void save(const Bookmark& bookmark) const;
  /// Makes the last save durable, if the stream is.
  void sync() const;

 private:
  bool durable_;
  File file_;
};

}  // namespace shmctl
