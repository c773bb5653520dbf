#include "engine/store/log_writer.h"

namespace shmstream::engine {

void LogWriter::resume(const FileSpan& span) {
  file_ = directory_.open_file(span.file.name(), true);
  span_ = span;
  if (file_ && size_of(file_) != span.bytes) close_file();
}

FileSpan LogWriter::write(Position mark, std::uint64_t most_bytes, bool awaited,
                          const std::function<void()>& meanwhile) {
  if (span_.end != mark) close_file();
  try {
    const bool fresh = !file_;
    if (fresh) {
      span_ = {{}, mark, mark, next_, 0};
      ++next_.serial;
      file_ = directory_.create(disk_, span_.file.name(), session_.region().charter().settings);
    }
    const FileSpan written = append(most_bytes, awaited, meanwhile);
    if (fresh) disk_.sync_directory(directory_.descriptor());
    return span_ = written;
  } catch (const std::system_error& error) {
    discard_unsynced();
    throw std::system_error(error.code(),
                            "cannot write " + quote(directory_.path_of(span_.file.name())));
  } catch (...) {
    discard_unsynced();
    throw;
  }
}

void LogWriter::fill(Load& load, Position first, std::uint64_t most_bytes) {
  constexpr std::size_t entries_per_read = 128;
  const Position tail = session_.tail().position;
  load.first = Position::end_of_time;
  load.blocks.reset(session_.region().charter().identity);
  for (cursor_.seek(first); cursor_.position() < tail && load.blocks.size() < most_bytes;
       loan_.clear()) {
    loan_.lend_from(session_);
    cursor_.read(loan_, entries_per_read, tail);
    // Only a holder that has been replaced can find the entries gone.
    if (loan_.empty()) session_.region().fail(Errc::busy, "another checkpointer has taken over");
    load.blocks.add(loan_.entries());
    load.first = first;
    load.end = cursor_.position();
    load.last = loan_.entries().back().id();
  }
}

FileSpan LogWriter::append(std::uint64_t most_bytes, bool awaited,
                           const std::function<void()>& meanwhile) {
  constexpr std::size_t backlog_bytes = 256 << 10;
  const std::uint64_t load_bytes = std::max<std::uint64_t>(most_bytes / loads_per_sync, 1);
  auto& [load, next] = loads_;
  FileSpan span = span_;
  for (std::size_t count = 1;; ++count) {
    if (next.first == span.end) {
      std::swap(load, next);
    } else {
      fill(load, span.end, load_bytes);
    }
    next.first = Position::end_of_time;
    const bool backlog = load.blocks.size() >= backlog_bytes;
    const bool more = load.blocks.size() >= load_bytes && session_.tail().position > load.end;
    Disk::Then then = awaited && !backlog ? Disk::Then::sync_at_once : Disk::Then::sync;
    // Large entries overfill a load, and so take fewer.
    const std::uint64_t unsynced = span.bytes - span_.bytes + load.blocks.size();
    if (more && unsynced < load_bytes * loads_per_sync) then = Disk::Then::write_more;
    const std::span<const std::byte> bytes =
        load.blocks.finish(span.bytes, backlog ? shm::page : 1, count == 1);
    disk_.start({&file_, bytes, span.bytes, then});
    if (count == 1) meanwhile();
    if (more) fill(next, load.end, load_bytes);
    disk_.finish();
    span = {load.last, span.first, load.end, span.file, span.bytes + bytes.size()};
    if (then != Disk::Then::write_more) return span;
  }
}

void LogWriter::discard_unsynced() noexcept {
  const auto attempt = [](auto&& step) {
    try {
      step();
    } catch (const std::exception&) {  // NOLINT(bugprone-empty-catch)
      // What stays behind is either whole and true, or fails its checksum.
    }
  };
  loan_.clear();
  attempt([&] { disk_.finish(); });
  attempt([&] {
    if (span_.bytes == 0) {
      disk_.unlink(directory_.descriptor(), span_.file.name());
    } else if (file_) {
      disk_.truncate(file_, span_.bytes);
    }
  });
  close_file();
}

}  // namespace shmstream::engine
