#pragma once

#include <shmstream/entry.h>

#include <string>
#include <string_view>

namespace shmctl {

/// Appends `{"id":"1-0","fields":{"name":"value"}}` and a newline. docs/transfer.md gives the
/// format. With `deliveries`, the entry's delivery count follows its fields.
void append_entry_json(std::string& out, const shmstream::Entry& entry, bool deliveries = false);

/// Appends UTF-8 text as a JSON string, and any other bytes as `{"base64":"..."}`. Control
/// characters are escaped, so the result is safe at a terminal.
void append_bytes_json(std::string& out, std::string_view bytes);

}  // namespace shmctl
