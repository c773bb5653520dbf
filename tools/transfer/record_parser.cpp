#include "tools/transfer/record_parser.h"

#include <fmt/core.h>
#include <modp_b64.h>
#include <simdjson.h>

#include <algorithm>
#include <array>
#include <deque>
#include <optional>
#include <string>
#include <vector>

#include "tools/text/escape.h"
#include "tools/transfer/backup.h"

namespace shmctl {
namespace {

namespace json = simdjson::ondemand;

constexpr int max_nesting = 128;
/// How much of a user's value a message quotes.
constexpr std::size_t quoted_columns = 40;

std::string excerpt(std::string_view text) {
  return clipped(escaped(text.substr(0, 4 * quoted_columns)), quoted_columns);
}

/// The value as it was written or, unless it is a scalar, its first character.
std::string_view token_of(json::value& value) {
  std::string_view token = value.raw_json_token();
  while (token.ends_with(' ') || token.ends_with('\t') || token.ends_with('\r')) {
    token.remove_suffix(1);
  }
  return token;
}

bool is_nested(json::value& value) {
  const char first = *value.raw_json_token().data();
  return first == '{' || first == '[';
}

/// Checks a value that is neither a string nor nested, and returns its text.
std::string_view literal_of(json::value& value) {
  // The last three are not JSON, but Python writes them.
  static constexpr std::array<std::string_view, 6> words{"true", "false",    "null",
                                                         "NaN",  "Infinity", "-Infinity"};
  const std::string_view token = token_of(value);
  if (value.get_double().error() == simdjson::SUCCESS ||
      std::ranges::find(words, token) != words.end()) {
    return token;
  }
  throw BadLine(fmt::format("`{}` is not a JSON value", excerpt(token)));
}

/// Walks a value to its end, which is what makes simdjson check it.
void check_value(json::value value, int depth) {
  if (depth > max_nesting) {
    throw BadLine(fmt::format("values are nested more than {} deep", max_nesting));
  }
  const std::string_view token = token_of(value);
  if (token == "{") {
    for (json::field field : value.get_object()) {
      field.unescaped_key().value();
      check_value(field.value(), depth + 1);
    }
  } else if (token == "[") {
    for (json::value item : value.get_array()) check_value(item, depth + 1);
  } else if (token.starts_with('"')) {
    value.get_string().value();
  } else {
    literal_of(value);
  }
}

std::string explain(simdjson::error_code code, std::string_view line) {
  if (code == simdjson::UTF8_ERROR) {
    return "the text is not UTF-8: convert the file, as with `iconv -f WINDOWS-1252 -t UTF-8`";
  }
  if (code == simdjson::STRING_ERROR) return "a string has a bad escape, or half a surrogate pair";
  if (code == simdjson::UNESCAPED_CHARS) return "a string has a raw tab or control character";
  if (line.ends_with(',')) return "the line ends in a comma: JSON Lines has none between objects";
  if (line.ends_with(",}") || line.ends_with(", }")) return "JSON allows no comma before `}`";
  if (!line.ends_with('}')) {
    return "the object does not end on this line: the line is cut short, or the file is indented "
           "JSON, which `jq -c .` converts";
  }
  return fmt::format("not valid JSON: {}", simdjson::error_message(code));
}

}  // namespace

class RecordParser::Walker {
 public:
  FileKind kind_of(std::string_view line) {
    std::size_t keys = 0;
    std::size_t entry_keys = 0;
    bool header = false;
    bool id = false;
    bool fields = false;
    walk(line, [&](std::string_view key, json::value value) {
      const bool nested = is_nested(value);
      header |= key == backup_header && nested;
      id |= key == "id";
      fields |= key == "fields" && nested;
      entry_keys += key == "id" || key == "fields" || key == "deliveries" ? 1 : 0;
      ++keys;
      check_value(value, 1);
    });
    if (header) return FileKind::backup;
    return id && fields && keys == entry_keys ? FileKind::entries : FileKind::plain;
  }

  std::span<const shmstream::Field> plain(std::string_view line) {
    walk(line, [&](std::string_view key, json::value value) {
      fields_.push_back({key, is_nested(value) ? nested_text(value) : scalar(value)});
    });
    if (fields_.empty()) throw BadLine("the object is empty, and an entry needs a field");
    return fields_;
  }

  Record exported(std::string_view line) {
    std::optional<shmstream::Id> id;
    std::string_view section;
    walk(line, [&](std::string_view key, json::value value) {
      if (key == "id" && !id) {
        id = id_of(value);
      } else if (key == "deliveries") {
        check_value(value, 1);
      } else if (section.empty() && !key.empty() && is_nested(value)) {
        section = key;
        read_fields(value);
      } else {
        throw_not_exported();
      }
    });
    if (fields_.empty() || id.has_value() != (section == "fields")) throw_not_exported();
    return id ? Record{{}, *id, fields_} : Record{section, {}, fields_};
  }

 private:
  [[noreturn]] static void throw_not_exported() {
    throw BadLine(R"(the file began as an export, so expected {"id":"MS-SEQ","fields":{...}} )"
                  "with one field or more");
  }

  static std::string_view scalar(json::value& value) {
    return value.raw_json_token().starts_with('"') ? value.get_string().value() : literal_of(value);
  }

  static shmstream::Id id_of(json::value& value) {
    const std::string_view text = scalar(value);
    const std::optional<shmstream::Id> id = shmstream::Id::try_parse(text);
    if (!id || *id == shmstream::Id::min()) {
      throw BadLine(fmt::format("`{}` is not an ID: expected MS-SEQ, above 0-0", excerpt(text)));
    }
    return *id;
  }

  /// Calls `visit` with each key and value of the line's object.
  template <typename Visit>
  void walk(std::string_view line, Visit visit) {
    if (line.starts_with('[')) {
      throw BadLine("expected an object, not an array: `jq -c '.[]'` gives one object a line");
    }
    if (!line.starts_with('{')) {
      throw BadLine(fmt::format("expected a JSON object, not `{}`", excerpt(line)));
    }
    fields_.clear();
    decoded_.clear();
    if (padded_.size() < line.size() + simdjson::SIMDJSON_PADDING) {
      padded_.resize(line.size() + simdjson::SIMDJSON_PADDING);
    }
    std::fill_n(std::ranges::copy(line, padded_.data()).out, simdjson::SIMDJSON_PADDING, ' ');
    try {
      document_ = parser_.iterate(padded_.data(), line.size(), padded_.size());
      for (json::field field : document_.get_object()) {
        const std::string_view key = field.unescaped_key();
        visit(key, field.value());
      }
    } catch (const simdjson::simdjson_error& error) {
      throw BadLine(explain(error.error(), line));
    }
    if (document_.current_location().error() != simdjson::OUT_OF_BOUNDS) {
      if (line.find("}\r") != std::string_view::npos) {
        throw BadLine(R"(the lines end in a bare CR: convert the file with `tr '\r' '\n'`)");
      }
      throw BadLine("more follows the object: put each on a line of its own, as `jq -c .` does");
    }
  }

  std::string_view nested_text(json::value& value) {
    const char* const start = value.raw_json_token().data();
    check_value(value, 1);
    const std::string_view text{start, document_.current_location().value()};
    return text.substr(0, text.find_last_of("]}") + 1);
  }

  /// An object, or a list of [name, value] pairs.
  void read_fields(json::value& value) {
    if (token_of(value) == "{") {
      for (json::field field : value.get_object()) {
        const std::string_view name = field.unescaped_key();
        fields_.push_back({name, bytes_of(field.value())});
      }
      return;
    }
    for (json::value pair : value.get_array()) {
      std::array<std::string_view, 2> parts;
      std::size_t count = 0;
      if (token_of(pair) == "[") {
        for (json::value part : pair.get_array()) parts[count++ % parts.size()] = bytes_of(part);
      }
      if (count != parts.size()) throw BadLine("each item of a field list is [name, value]");
      fields_.push_back({parts[0], parts[1]});
    }
  }

  /// A scalar, or {"base64":"..."}.
  std::string_view bytes_of(json::value& value) {
    if (!is_nested(value)) return scalar(value);
    std::optional<std::string_view> bytes;
    if (token_of(value) == "{") {
      for (json::field field : value.get_object()) {
        const bool expected = !bytes && field.key() == "base64";
        bytes = expected ? std::optional{decode(field.value().get_string())} : std::nullopt;
        if (!bytes) break;
      }
    }
    if (!bytes) throw BadLine(R"(a value in an export is a string or {"base64":"..."})");
    return *bytes;
  }

  std::string_view decode(std::string_view base64) {
    if (base64.empty()) return base64;
    const std::string& bytes =
        decoded_.emplace_back(modp::b64_decode(base64.data(), base64.size()));
    if (bytes.empty()) throw BadLine(fmt::format("`{}` is not base64", excerpt(base64)));
    return bytes;
  }

  json::parser parser_;
  json::document document_;
  /// The line, and the spare bytes that simdjson reads past its end.
  std::vector<char> padded_;
  std::vector<shmstream::Field> fields_;
  /// A deque, because fields_ points into its strings.
  std::deque<std::string> decoded_;
};

RecordParser::RecordParser() : walker_(std::make_unique<Walker>()) {}
RecordParser::~RecordParser() = default;

FileKind RecordParser::kind_of(std::string_view line) { return walker_->kind_of(line); }

std::span<const shmstream::Field> RecordParser::plain(std::string_view line) {
  return walker_->plain(line);
}

Record RecordParser::exported(std::string_view line) { return walker_->exported(line); }

}  // namespace shmctl
