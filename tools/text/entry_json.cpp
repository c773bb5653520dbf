#include "tools/text/entry_json.h"

#include <algorithm>
#include <boost/container/small_vector.hpp>
#include <utility>

#include "tools/text/digits.h"
#include "tools/text/json.h"

namespace shmctl {
namespace {

/// False, with `out` left half written, if a name is repeated or is not text.
bool append_field_object(Buffer& out, const shmstream::Entry& entry) {
  boost::container::small_vector<std::string_view, 32> names;
  out += '{';
  for (const auto& [name, value] : entry) {
    if (!names.empty()) out += ',';
    names.push_back(name);
    if (!append_text_json(out, name)) return false;
    out += ':';
    append_bytes_json(out, value);
  }
  out += '}';
  // Lengths settle most comparisons without a look at the bytes.
  std::sort(names.begin(), names.end(), [](std::string_view left, std::string_view right) {
    return left.size() != right.size() ? left.size() < right.size() : left < right;
  });
  return std::adjacent_find(names.begin(), names.end()) == names.end();
}

void append_field_pairs(Buffer& out, const shmstream::Entry& entry) {
  char before = '[';
  for (const auto& [name, value] : entry) {
    out += std::exchange(before, ',');
    out += '[';
    append_bytes_json(out, name);
    out += ',';
    append_bytes_json(out, value);
    out += ']';
  }
  out += ']';
}

}  // namespace

void append_entry_json(Buffer& out, const shmstream::Entry& entry, bool deliveries) {
  out += R"({"id":")";
  append_id(out, entry.id());
  out += R"(","fields":)";
  const std::size_t fields_start = out.size();
  if (entry.deleted()) {
    out += "null";
  } else if (entry.plain()) {
    out += R"({"data":)";
    append_bytes_json(out, entry.data());
    out += '}';
  } else if (!append_field_object(out, entry)) {
    out.truncate(fields_start);
    append_field_pairs(out, entry);
  }
  if (deliveries) {
    out += R"(,"deliveries":)";
    out.append(most_digits, [&](char* start) { return write_number(start, entry.deliveries()); });
  }
  out += "}\n";
}

}  // namespace shmctl
