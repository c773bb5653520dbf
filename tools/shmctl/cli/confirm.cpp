#include "tools/shmctl/cli/confirm.h"

#include <fmt/core.h>
#include <strings.h>
#include <unistd.h>

#include <cstdio>
#include <stdexcept>

#include "tools/io/line_reader.h"
#include "tools/io/output.h"
#include "tools/text/escape.h"
#include "tools/text/usage_error.h"

namespace shmctl {

void Confirmation::require(std::string_view action) const {
  if (force_) return;
  if (isatty(STDIN_FILENO) == 0) {
    throw UsageError(fmt::format("this would {}; add --force to do it", action));
  }
  fmt::print(stderr, "This will {}. Go on? [y/N] ", escaped(action));
  LineReader input{STDIN_FILENO};
  const auto lines = input.read();
  if (input.ended()) note("");  // Ctrl-D leaves the cursor after the question.
  std::string answer{lines.empty() ? "" : lines.front()};
  std::erase(answer, ' ');
  if (strcasecmp(answer.c_str(), "y") != 0 && strcasecmp(answer.c_str(), "yes") != 0) {
    throw std::runtime_error("cancelled");
  }
}

}  // namespace shmctl
