#include "tools/transfer/bookmark.h"

#include <fcntl.h>
#include <fmt/core.h>
#include <sys/file.h>
#include <unistd.h>
#include <xxhash.h>

#include <cerrno>
#include <chrono>
#include <filesystem>
#include <stdexcept>
#include <type_traits>

#include "tools/io/stop.h"

namespace shmctl {
namespace {

/// One write within one sector, which neither a kill nor a power cut tears.
struct StoredBookmark {
  Bookmark bookmark;
  std::uint64_t checksum = 0;
};
static_assert(std::has_unique_object_representations_v<StoredBookmark>);

std::uint64_t checksum_of(const Bookmark& bookmark) {
  return XXH3_64bits(&bookmark, sizeof bookmark);
}

std::filesystem::path bookmark_path(const shmstream::StreamInfo& stream,
                                    std::string_view first_line) {
  LinesSeen identity;
  identity.add(stream.name);
  identity.add(first_line);
  const std::filesystem::path folder = stream.durability && stream.durability->reachable
                                           ? std::filesystem::path{stream.durability->path}
                                           : std::filesystem::path{stream.path}.parent_path();
  return folder / fmt::format(".import-{}-{:016x}", geteuid(), identity.hash);
}

}  // namespace

void LinesSeen::add(std::string_view line) {
  ++count;
  hash = XXH3_64bits_withSeed(line.data(), line.size(), hash);
}

BookmarkFile::BookmarkFile(const shmstream::StreamInfo& stream, std::string_view first_line)
    : durable_(stream.durability.has_value()),
      file_(bookmark_path(stream, first_line), O_RDWR | O_CREAT | O_NOFOLLOW) {
  // An import that was just killed keeps its lock until the kernel has cleared it away.
  constexpr std::chrono::milliseconds pause{20};
  for (int tries = 50; flock(file_.fd(), LOCK_EX | LOCK_NB) != 0; --tries) {
    file_.check(errno == EWOULDBLOCK, "lock");
    if (tries == 0 || !sleep_unless_stopped(pause)) {
      throw std::runtime_error(
          fmt::format("another process is importing this file into {}", stream.name));
    }
  }
}

std::optional<Bookmark> BookmarkFile::load() const {
  StoredBookmark stored;
  const ssize_t size = pread(file_.fd(), &stored, sizeof stored, 0);
  file_.check(size >= 0, "read");
  if (size == 0) return std::nullopt;
  if (stored.checksum != checksum_of(stored.bookmark)) {
    throw std::runtime_error(fmt::format(
        "the bookmark {} is damaged: say where to go on with --from-line", file_.path().string()));
  }
  return stored.bookmark;
}

void BookmarkFile::save(const Bookmark& bookmark) const {
  const StoredBookmark stored{bookmark, checksum_of(bookmark)};
  file_.check(pwrite(file_.fd(), &stored, sizeof stored, 0) == sizeof stored, "write");
}

void BookmarkFile::sync() const {
  if (!durable_) return;
  file_.sync();
  sync_folder_of(file_.path());
}

}  // namespace shmctl
