#include <fcntl.h>
#include <fmt/core.h>
#include <shmstream/limits.h>
#include <unistd.h>

#include <memory>
#include <stdexcept>
#include <string>

#include "tools/io/file.h"
#include "tools/io/line_reader.h"
#include "tools/io/output.h"
#include "tools/io/progress.h"
#include "tools/text/units.h"
#include "tools/text/usage_error.h"
#include "tools/transfer/id_importer.h"
#include "tools/transfer/importer.h"
#include "tools/transfer/transfer.h"

namespace shmctl {
namespace {

/// Whatever export writes fits: an escape takes six bytes at most.
constexpr std::size_t max_import_line = 6 * shmstream::limits::entry_size + 1024;

/// Files that were joined have byte order marks in the middle.
std::string_view without_padding(std::string_view line) {
  if (line.starts_with('{') && line.ends_with('}')) return line;
  constexpr std::string_view blanks = " \t\r";
  if (line.starts_with(byte_order_mark)) line.remove_prefix(byte_order_mark.size());
  line = line.substr(0, line.find_last_not_of(blanks) + 1);
  return line.empty() ? line : line.substr(line.find_first_not_of(blanks));
}

/// Feeds a file's lines to the importer for its kind, and says where and how a failure left it.
class ImportRun {
 public:
  explicit ImportRun(const ImportOptions& options)
      : job_{options},
        input_(options.input == "-" ? File::standard(STDIN_FILENO)
                                    : File(options.input, O_RDONLY)) {}

  Transferred run() {
    try {
      feed();
    } catch (const BadLine& error) {
      fail(error, ": mend the line, then run it again with --resume");
    } catch (const std::exception& error) {
      fail(error, job_.totals.entries == 0 ? "" : ": --resume goes on from there");
    }
    if (importer_) {
      importer_->close();
    } else {
      note(input_.path().string() + " is empty");
      shmstream::Stream::open(job_.options.stream, job_.options.open);
    }
    return job_.totals;
  }

 private:
  void feed() {
    LineReader reader(input_.fd(), {.max_line = max_import_line});
    ProgressMeter meter("import", ProgressMeter::Unit::bytes);
    const std::uint64_t size = input_.size();
    const std::uint64_t from_line = job_.options.from_line.value_or(1);
    for (auto lines = reader.read(); !lines.empty(); lines = reader.read()) {
      line_number_ = reader.first_line_number();
      for (const std::string_view raw : lines) {
        if (const std::string_view line = without_padding(raw); !line.empty()) {
          if (!importer_) importer_ = importer_for(line);
          if (line_number_ < from_line) {
            importer_->pass(line);
          } else {
            importer_->add(line);
          }
        }
        ++line_number_;
      }
      line_number_ = 0;
      if (importer_) importer_->pause();
      meter.update(reader.bytes_read(), size);
    }
    if (!reader.ended()) throw std::runtime_error("stopped before the end");
    if (importer_) importer_->finish();
  }

  std::unique_ptr<Importer> importer_for(std::string_view first_line) {
    const FileKind kind = job_.parser.kind_of(first_line);
    if (kind == FileKind::plain) return make_plain_importer(job_, first_line);
    if (kind == FileKind::backup) return make_restorer(job_, first_line);
    return std::make_unique<IdImporter>(job_, job_.options.open);
  }

  [[noreturn]] void fail(const std::exception& error, std::string_view remedy) {
    std::string message = input_.path().string();
    // What keeps an importer from starting is about the stream, unless the line is bad.
    const bool about_line = importer_ || dynamic_cast<const BadLine*>(&error) != nullptr;
    if (about_line && line_number_ != 0) message += fmt::format(", line {}", line_number_);
    message += fmt::format(": {}", error.what());
    if (importer_) {
      try {
        importer_->close();
      } catch (const std::exception& also) {
        note(also.what());
      }
    }
    const std::uint64_t count = job_.totals.entries + job_.totals.skipped;
    if (count != 0 && !remedy.empty()) {
      message += fmt::format(". The import stands at {}{}", format_entries(count), remedy);
    }
    throw std::runtime_error(message);
  }

  ImportJob job_;
  File input_;
  std::unique_ptr<Importer> importer_;
  /// The line in hand, or 0 between lines.
  std::uint64_t line_number_ = 0;
};

}  // namespace

Transferred import_stream(const ImportOptions& options) {
  if (options.resume && options.from_line) {
    throw UsageError("--resume and --from-line both say where to start: give one");
  }
  return ImportRun(options).run();
}

}  // namespace shmctl
