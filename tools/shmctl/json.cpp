#include "tools/shmctl/json.h"

#include <unistd.h>

#include "tools/text/output.h"

namespace shmctl {

Json& Json::set(std::string_view name, const Json& value) {
  insert(Json(name).text_ + ':' + value.text_);
  return *this;
}

void Json::insert(std::string_view element) {
  const char closing = text_.back();
  text_.pop_back();
  if (text_.size() > 1) text_ += ',';
  text_ += element;
  text_ += closing;
}

void report_outcome(bool json, const Json& outcome, std::string_view sentence) {
  if (json) {
    print(outcome.line());
  } else if (isatty(STDERR_FILENO) != 0) {
    note(sentence);
  }
}

}  // namespace shmctl
