// The commands on whole keys. Every key is a stream.

#include "tools/commands/handlers.h"

namespace shmctl::commands {
namespace {

bool remove_key(const Call& call, std::string_view name) {
  call.instance.wake(name);
  return call.instance.keys.remove(name);
}

void write_matching_keys(Call& call, std::string_view pattern) {
  auto names = call.instance.keys.names();
  std::erase_if(names, [&](const std::string& name) { return !matches(pattern, name); });
  call.reply.array(names.size());
  for (const std::string& name : names) call.reply.string(name);
}

void check_flush_mode(Args words) {
  if (words.empty()) return;
  if (words.size() > 1 || !(is(words[0], "async") || is(words[0], "sync"))) fail_syntax();
}

}  // namespace

void del(Call& call) {
  call.reply.integer(std::ranges::count_if(
      call.args.subspan(1), [&](std::string_view name) { return remove_key(call, name); }));
}

void exists(Call& call) {
  call.reply.integer(std::ranges::count_if(
      call.args.subspan(1), [&](std::string_view name) { return call.find(name) != nullptr; }));
}

void type(Call& call) { call.reply.status(call.find(call.args[1]) != nullptr ? "stream" : "none"); }

void keys(Call& call) { write_matching_keys(call, call.args[1]); }

/// One call returns every key, which COUNT, being a hint, allows.
void scan(Call& call) {
  if (!try_unsigned(call.args[1])) fail("ERR invalid cursor");
  std::string_view pattern = "*";
  bool streams = true;
  for (Args words = call.args.subspan(2); !words.empty(); words = words.subspan(2)) {
    if (words.size() < 2) fail_syntax();
    if (is(words[0], "match")) {
      pattern = words[1];
    } else if (is(words[0], "type")) {
      streams = is(words[1], "stream");
    } else if (!is(words[0], "count") || parse_integer(words[1]) < 1) {
      fail_syntax();
    }
  }
  call.reply.array(2);
  call.reply.string("0");
  streams ? write_matching_keys(call, pattern) : call.reply.array(0);
}

void dbsize(Call& call) { call.reply.integer(call.instance.keys.names().size()); }

void flushall(Call& call) {
  check_flush_mode(call.args.subspan(1));
  for (const std::string& name : call.instance.keys.names()) remove_key(call, name);
  call.reply.ok();
}

/// There are never any functions. Test suites send this along with FLUSHALL.
void function_flush(Call& call) {
  check_flush_mode(call.args.subspan(2));
  call.reply.ok();
}

}  // namespace shmctl::commands
