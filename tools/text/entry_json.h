#pragma once

#include <shmstream/entry.h>

#include "tools/text/buffer.h"

namespace shmctl {

/// Appends `{"id":"1-0","fields":{"name":"value"}}` and a newline. docs/transfer.md gives the
/// format. With `deliveries`, the entry's delivery count follows its fields.
void append_entry_json(Buffer& out, const shmstream::Entry& entry, bool deliveries = false);

}  // namespace shmctl
