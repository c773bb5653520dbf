#pragma once

#include <shmstream/id.h>
#include <shmstream/options.h>
#include <shmstream/stream.h>

#include <cstdint>
#include <optional>
#include <string>

/// `shmctl export` and `shmctl import`. Both show progress at a terminal, end early on a
/// stop, and throw a std::exception whose message is ready to print.
namespace shmctl {

struct ExportOptions {
  /// The file to write, or "-" for standard output. A file appears only once it is complete.
  std::string output = "-";
  /// --force: replace a file that exists.
  bool force = false;
  /// --groups: a whole backup, with settings, counters, groups, consumers and pending rows.
  bool groups = false;
  /// --from and --to, both included. Not for a whole backup.
  shmstream::Id first = shmstream::Id::min();
  shmstream::Id last = shmstream::Id::max();
};

struct ImportOptions {
  std::string stream;
  /// How to open the stream, or to create it. Settings named here override a backup's.
  shmstream::Options open{};
  /// The file to read, or "-" for standard input.
  std::string input = "-";
  /// --resume: pass over what an earlier import of this file appended.
  bool resume = false;
  /// --from-line: start at this line, counted from 1, whatever was imported before.
  std::optional<std::uint64_t> from_line{};
};

struct Transferred {
  std::uint64_t entries = 0;
  /// Entries that a resumed import found in the stream already.
  std::uint64_t skipped = 0;
  std::uint64_t groups = 0;
  std::uint64_t pending = 0;
};

Transferred export_stream(const shmstream::Stream& stream, const ExportOptions& options);
Transferred import_stream(const ImportOptions& options);

}  // namespace shmctl
