#pragma once

#include <shmstream/entry.h>
#include <shmstream/id.h>

#include <cstdint>
#include <memory>
#include <span>
#include <stdexcept>
#include <string_view>

namespace shmctl {

/// A fault in one line of the input, which the user can mend there.
class BadLine : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

enum class FileKind : std::uint8_t {
  plain,    ///< Any objects. Each key is a field.
  entries,  ///< What `export` writes.
  backup,   ///< What `export --groups` writes.
};

/// One line of an export or a backup.
struct Record {
  /// Empty for an entry. Otherwise the line is `{"<section>":{<fields>}}`.
  std::string_view section;
  shmstream::Id id;
  std::span<const shmstream::Field> fields;
};

/// Reads JSON lines, or throws BadLine. What it returns lasts until its next call.
class RecordParser {
 public:
  RecordParser();
  RecordParser(const RecordParser&) = delete;
  RecordParser& operator=(const RecordParser&) = delete;
  ~RecordParser();

  /// Judges a file by its first line.
  FileKind kind_of(std::string_view line);
  /// A string gives its text, and any other value its JSON, with numbers as they were written.
  std::span<const shmstream::Field> plain(std::string_view line);
  Record exported(std::string_view line);

 private:
  class Walker;
  std::unique_ptr<Walker> walker_;
};

}  // namespace shmctl
