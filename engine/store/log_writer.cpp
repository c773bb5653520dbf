#include "engine/store/log_writer.h"

namespace shmstream::engine {

void LogWriter::resume(const FileSpan& span) {
  file_ = directory_.open_file(span.file.name(), true);
  span_ = span;
  if (file_ && size_of(file_) != span.bytes) close_file();
}

FileSpan LogWriter::write(Position mark, Position tail, std::uint64_t most_bytes) {
  if (span_.end != mark) close_file();
  try {
    const bool fresh = !file_;
    if (fresh) {
      span_ = {{}, mark, mark, next_, 0};
      ++next_.serial;
      file_ = directory_.create(disk_, span_.file.name(), session_.region().charter().settings);
    }
    const FileSpan written = append(tail, most_bytes);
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

FileSpan LogWriter::append(Position tail, std::uint64_t most_bytes) {
  constexpr std::size_t bytes_per_write = 512 << 10;
  constexpr std::size_t entries_per_read = 256;
  FileSpan span = span_;
  cursor_.seek(span.end);
  for (std::size_t turn = 0;; ++turn) {
    BlockBuilder& builder = builders_[turn % builders_.size()];
    builder.reset(session_.region().charter().identity, span.bytes, turn == 0);
    const auto enough = [&] {
      return span.end == tail || span.bytes - span_.bytes + builder.size() >= most_bytes;
    };
    do {
      loan_.lend_from(session_);
      cursor_.read(loan_, entries_per_read, tail);
      // Only a holder that has been replaced can find the entries gone.
      if (loan_.empty()) session_.region().fail(Errc::busy, "another checkpointer has taken over");
      builder.add(loan_.entries());
      span.end = cursor_.position();
      span.last = loan_.entries().back().id();
      loan_.clear();
    } while (!enough() && builder.size() < bytes_per_write);

    const bool last = enough();
    const std::span<const std::byte> bytes = builder.finish();
    disk_.finish();
    disk_.start({&file_, bytes, span.bytes, last});
    span.bytes += bytes.size();
    if (last) break;
  }
  disk_.finish();
  return span;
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
