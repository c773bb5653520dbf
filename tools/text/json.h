#pragma once

#include <shmstream/id.h>

#include <concepts>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "tools/text/buffer.h"

namespace shmctl {

/// Appends UTF-8 text with no NUL as a JSON string that is safe at a terminal. For other bytes it
/// appends nothing, and returns false.
bool append_text_json(Buffer& out, std::string_view bytes);
/// The same, but other bytes become `{"base64":"..."}`, so that none is lost.
void append_bytes_json(Buffer& out, std::string_view bytes);

/// A JSON value on one line. Its strings are as append_bytes_json() writes them.
class Json {
 public:
  /// An empty object.
  Json() = default;
  Json(std::string_view bytes);
  Json(const std::string& bytes) : Json(std::string_view{bytes}) {}
  Json(const char* text) : Json(std::string_view{text}) {}
  Json(shmstream::Id id) : Json(id.str()) {}
  Json(bool truth) : text_(truth ? "true" : "false") {}
  template <std::integral Number>
  Json(Number number) : text_(std::to_string(number)) {}
  /// As a number of milliseconds.
  Json(shmstream::Millis duration) : Json(duration.count()) {}
  Json(shmstream::Time time) : Json(time.time_since_epoch()) {}
  Json(std::nullopt_t /*nothing*/) : text_("null") {}
  template <class Value>
  Json(const std::optional<Value>& value) : Json(value ? Json(*value) : Json(std::nullopt)) {}

  /// Null for no text.
  static Json unless_empty(std::string_view text) {
    return text.empty() ? Json(std::nullopt) : Json(text);
  }

  /// An array of `convert(item)`.
  template <class Item, class Convert>
  static Json array(const std::vector<Item>& items, Convert convert) {
    Json result;
    result.text_ = "[]";
    for (const Item& item : items) result.insert(Json(convert(item)).text_);
    return result;
  }

  /// Adds a member to an object.
  Json& set(std::string_view name, const Json& value);
  /// Adds the members of another object.
  Json& merge(const Json& object);

  /// With its newline.
  [[nodiscard]] std::string line() const { return text_ + '\n'; }

 private:
  void insert(std::string_view element);

  std::string text_ = "{}";
};

}  // namespace shmctl
