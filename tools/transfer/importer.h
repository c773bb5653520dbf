#pragma once

#include <shmstream/stream.h>

#include <cstdint>
#include <memory>
#include <string_view>

#include "tools/transfer/record_parser.h"
#include "tools/transfer/transfer.h"

namespace shmctl {

/// Takes the lines of one kind of file into a stream, and counts them in the caller's totals.
class Importer {
 public:
  virtual ~Importer() = default;

  /// Every line that is not blank goes to one of these two, in order.
  virtual void add(std::string_view line) = 0;
  /// A line before --from-line.
  virtual void pass(std::string_view /*line*/) {}
  /// Called between runs of lines.
  virtual void pause() {}
  /// The input has ended. Throws if it ended too soon.
  virtual void finish() {}
  /// Makes what was appended durable, whether or not the import succeeded.
  virtual void close() = 0;
};

/// What each kind of importer works with. It outlives them.
struct ImportJob {
  const ImportOptions& options;
  RecordParser parser{};
  Transferred totals{};
};

// Each takes the file's first line, which then comes to add() or pass() like the others.
std::unique_ptr<Importer> make_plain_importer(ImportJob& job, std::string_view first_line);
std::unique_ptr<Importer> make_restorer(ImportJob& job, std::string_view first_line);

}  // namespace shmctl
