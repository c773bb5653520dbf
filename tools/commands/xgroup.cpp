// XGROUP's subcommands.

#include "tools/commands/handlers.h"

namespace shmctl::commands {
namespace {

/// Returns whether MKSTREAM is among the options. ENTRIESREAD is checked and has no effect, because
/// a group always knows that number.
bool parse_group_options(Args args, bool creating) {
  bool make_stream = false;
  for (std::size_t i = 5; i < args.size(); ++i) {
    if (creating && is(args[i], "mkstream")) {
      make_stream = true;
    } else if (is(args[i], "entriesread") && i + 1 < args.size()) {
      if (parse_integer(args[++i]) < -1) fail("ERR value for ENTRIESREAD must be positive or -1");
    } else {
      fail_subcommand(args);
    }
  }
  return make_stream;
}

const shmstream::Stream& xgroup_stream(const Call& call) {
  Key* key = call.find(call.args[2]);
  if (key == nullptr) {
    fail(
        "ERR The XGROUP subcommand requires the key to exist. Note that for CREATE you may want to "
        "use the MKSTREAM option to create an empty stream automatically.");
  }
  return key->change();
}

shmstream::Group xgroup_group(const Call& call) {
  return require_group(xgroup_stream(call), call.args[3]);
}

}  // namespace

void xgroup_create(Call& call) {
  const Args args = call.args;
  const bool make_stream = parse_group_options(args, true);
  const shmstream::Stream* stream = make_stream ? nullptr : &xgroup_stream(call);
  if (args.size() > 8) fail_subcommand(args);
  const auto from =
      args[4] == "$" ? shmstream::From::end() : shmstream::From::after(parse_id(args[4]));
  if (stream == nullptr) stream = &call.instance.keys.find_or_create(args[2]).change();
  try {
    stream->create_group(args[3], from);
  } catch (const shmstream::Error& error) {
    if (error.code() != shmstream::Errc::exists) throw;
    fail("BUSYGROUP Consumer Group name already exists");
  }
  call.reply.ok();
}

void xgroup_setid(Call& call) {
  const Args args = call.args;
  parse_group_options(args, false);
  const shmstream::Group group = xgroup_group(call);
  if (args.size() > 7) fail_subcommand(args);
  group.seek(args[4] == "$" ? shmstream::From::end()
                            : shmstream::From::after(parse_bound(args[4])));
  call.reply.ok();
}

void xgroup_destroy(Call& call) {
  call.reply.integer(xgroup_stream(call).destroy_group(call.args[3]));
  call.instance.wake(call.args[2]);
}

void xgroup_createconsumer(Call& call) {
  call.reply.integer(xgroup_group(call).create_consumer(call.args[4]));
}

void xgroup_delconsumer(Call& call) {
  call.reply.integer(xgroup_group(call).discard_consumer(call.args[4]));
}

}  // namespace shmctl::commands
