#pragma once

#include <unistd.h>

#include <string_view>

#include "tools/io/output.h"
#include "tools/text/json.h"

namespace shmctl {

/// The outcome of a verb that changes something: JSON on standard output if that was asked for,
/// else a sentence on standard error if a person is there to read it.
inline void report_outcome(bool json, const Json& outcome, std::string_view sentence) {
  if (json) {
    print(outcome.line());
  } else if (isatty(STDERR_FILENO) != 0) {
    note(sentence);
  }
}

}  // namespace shmctl
