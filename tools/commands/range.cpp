// XLEN, XRANGE and XREVRANGE.

#include "tools/commands/entries.h"
#include "tools/commands/handlers.h"

namespace shmctl::commands {
namespace {

void answer_range(Call& call, std::string_view start, std::string_view end,
                  decltype(write_range) write) {
  const Id first = parse_range_start(start);
  const Id last = parse_range_end(end);
  std::size_t count = shmstream::unlimited;
  for (Args words = call.args.subspan(4); !words.empty(); words = words.subspan(2)) {
    if (words.size() < 2 || !is(words[0], "count")) fail_syntax();
    count = std::max<std::int64_t>(parse_integer(words[1]), 0);
  }
  const Key* key = call.find(call.args[1]);
  if (key == nullptr) return call.reply.array(0);
  if (count == 0) return call.reply.nil_array();
  write(call, key->stream(), first, last, count);
}

}  // namespace

void xlen(Call& call) {
  const Key* key = call.find(call.args[1]);
  call.reply.integer(key == nullptr ? 0 : key->stream().length());
}

void xrange(Call& call) { answer_range(call, call.args[2], call.args[3], write_range); }

void xrevrange(Call& call) { answer_range(call, call.args[3], call.args[2], write_reverse_range); }

}  // namespace shmctl::commands
