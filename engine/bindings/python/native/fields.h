#pragma once

// An entry's names and values as Python objects.

#include <shmstream/entry.h>

#include <algorithm>
#include <string_view>

#include "engine/bindings/python/native/values.h"

namespace shmstream::python {

/// Fetches the entries after a value: they mostly lie next to it, and the processor's own
/// prefetching stops at each page's end.
inline void fetch_beyond(std::string_view value) {
  constexpr std::size_t cache_line = 64;
  constexpr std::size_t page = 4096;
  const auto ahead = reinterpret_cast<std::uintptr_t>(value.data()) + page;
  __builtin_prefetch(reinterpret_cast<const void*>(ahead));
  for (std::size_t at = cache_line; at < std::min(value.size(), page); at += cache_line) {
    __builtin_prefetch(reinterpret_cast<const void*>(ahead + at));
  }
}

inline py::object copy_value(std::string_view value) {
  fetch_beyond(value);
  return to_bytes(value);
}

/// Of a repeated name, the first.
py::object fields_dict(const Entry& entry);
py::list field_names(const Entry& entry);
py::list field_pairs(const Entry& entry);

}  // namespace shmstream::python
