#pragma once

#include <shmstream/entry.h>

#include <cstdint>
#include <string_view>

#include "tools/text/buffer.h"

namespace shmctl {

/// How `tail` and `consume` print an entry.
struct EntryFormat {
  bool json = false;
  /// The ID and the fields, escaped. Otherwise a `data` entry is its bare line, and any other JSON.
  bool terminal = false;
  /// Put the ID and a tab before a bare line.
  bool ids = false;
  /// Give the delivery count in JSON.
  bool deliveries = false;

  /// Appends the entry and a newline.
  void append(Buffer& out, const shmstream::Entry& entry) const;
};

/// Tells the user of a gap, if `missed` is not zero.
void note_gap(std::string_view stream, std::uint64_t missed);

}  // namespace shmctl
