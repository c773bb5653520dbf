#include "tools/commands/read_options.h"

#include <fmt/core.h>

#include "tools/text/units.h"

namespace shmctl::commands {
namespace {

Millis parse_block(std::string_view word) {
  const Millis timeout{parse_integer(word, "ERR timeout is not an integer or out of range")};
  if (timeout < Millis{0}) fail("ERR timeout is negative");
  // The clocks count nanoseconds in 64 bits, and a century is as good as for ever.
  constexpr std::chrono::years longest{100};
  if (timeout <= longest) return timeout;
  if (timeout > Millis::max() - now().time_since_epoch()) fail("ERR timeout is out of range");
  return Millis{0};
}

Millis parse_claim(std::string_view word) {
  const Millis idle{parse_integer(word, "ERR min-idle-time is not an integer or out of range")};
  if (idle < Millis{0}) fail("ERR min-idle-time must be a positive integer");
  return idle;
}

/// Returns how many of the first words are one option.
std::size_t take_read_option(Args words, bool grouped, ReadOptions& options) {
  const auto only_grouped = [&] {
    if (grouped) return;
    fail(fmt::format("ERR The {} option is only supported by XREADGROUP. You called XREAD instead.",
                     to_upper(words[0])));
  };
  if (words.size() > 1 && is(words[0], "count")) {
    const std::int64_t count = parse_integer(words[1]);
    options.count = count > 0 ? static_cast<std::size_t>(count) : shmstream::unlimited;
    return 2;
  }
  if (words.size() > 1 && is(words[0], "block")) {
    options.block = parse_block(words[1]);
    return 2;
  }
  if (words.size() > 2 && is(words[0], "group")) {
    only_grouped();
    options.group = words[1];
    options.consumer = words[2];
    return 3;
  }
  if (words.size() > 1 && is(words[0], "claim")) {
    only_grouped();
    options.claim = parse_claim(words[1]);
    return 2;
  }
  if (!is(words[0], "noack")) fail_syntax();
  only_grouped();
  options.no_ack = true;
  return 1;
}

}  // namespace

ReadOptions parse_read_options(Args args) {
  const bool grouped = is(args[0], "xreadgroup");
  ReadOptions options;
  Args words = args.subspan(1);
  while (words.size() < 2 || !is(words[0], "streams")) {
    if (words.empty()) fail_syntax();
    words = words.subspan(take_read_option(words, grouped, options));
  }
  words = words.subspan(1);
  if (words.size() % 2 != 0) {
    fail(fmt::format(
        "ERR Unbalanced '{}' list of streams: for each stream key an {} must be specified.",
        grouped ? "xreadgroup" : "xread", grouped ? "ID or '>'" : "ID, '+', or '$'"));
  }
  if (grouped && !options.group) fail("ERR Missing GROUP option for XREADGROUP");
  options.keys = words.first(words.size() / 2);
  options.ids = words.last(words.size() / 2);
  return options;
}

}  // namespace shmctl::commands
