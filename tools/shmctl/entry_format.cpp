#include "tools/shmctl/entry_format.h"

#include <fmt/core.h>

#include "tools/io/output.h"
#include "tools/text/digits.h"
#include "tools/text/entry_json.h"
#include "tools/text/escape.h"
#include "tools/text/units.h"

namespace shmctl {
namespace {

/// In quotes where it would otherwise run into its neighbours.
std::string field_word(std::string_view bytes) {
  const bool bare = !bytes.empty() && bytes.find_first_of(" =\"") == std::string_view::npos;
  return bare ? escaped_exactly(bytes) : double_quoted(bytes);
}

void append_for_terminal(Buffer& out, const shmstream::Entry& entry) {
  append_id(out, entry.id());
  out += ' ';
  if (entry.plain()) {
    out += ' ' + escaped_exactly(entry.data());
  } else {
    for (const shmstream::Field& field : entry) {
      out += ' ' + field_word(field.name) + '=' + field_word(field.value);
    }
  }
}

}  // namespace

void EntryFormat::append(Buffer& out, const shmstream::Entry& entry) const {
  if (json || (!terminal && !entry.plain())) {
    append_entry_json(out, entry, deliveries);
    return;
  }
  if (terminal) {
    append_for_terminal(out, entry);
  } else {
    if (ids) {
      append_id(out, entry.id());
      out += '\t';
    }
    out += entry.data();
  }
  out += '\n';
}

void note_gap(std::string_view stream, std::uint64_t missed) {
  if (missed == 0) return;
  note(fmt::format("shmctl: missed {} of '{}', dropped before this read", format_entries(missed),
                   stream));
}

}  // namespace shmctl
