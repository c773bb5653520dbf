#pragma once

#include <shmstream/id.h>

#include <concepts>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "tools/transfer/entry_json.h"

namespace shmctl {

/// A JSON value for a report, on one line. Names that are not UTF-8 take the same form as in an
/// entry, so that no byte is lost.
class Json {
 public:
  /// An empty object.
  Json() = default;
  Json(std::string_view bytes) : text_() { append_bytes_json(text_, bytes); }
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

  /// With its newline.
  [[nodiscard]] std::string line() const { return text_ + '\n'; }

 private:
  void insert(std::string_view element);

  std::string text_ = "{}";
};

/// The outcome of a verb that changes something: JSON on standard output if that was asked for,
/// else a sentence on standard error if a person is there to read it.
void report_outcome(bool json, const Json& outcome, std::string_view sentence);

}  // namespace shmctl
