// The commands about the session itself.

#include <fmt/core.h>

#include "tools/commands/handlers.h"

namespace shmctl::commands {
namespace {

/// Takes a time that depends on the guess's length alone.
bool is_password(std::string_view guess, std::string_view password) {
  unsigned difference = guess.size() == password.size() ? 0 : 1;
  for (std::size_t i = 0; i < guess.size(); ++i) {
    difference |= static_cast<unsigned char>(guess[i] ^ password[i % password.size()]);
  }
  return difference == 0;
}

void authenticate(Call& call, std::string_view user, std::string_view guess) {
  const std::string& password = call.instance.password;
  if (user != "default" || !(password.empty() || is_password(guess, password))) {
    fail("WRONGPASS invalid username-password pair or user is disabled.");
  }
  call.client.authenticated = true;
}

void check_client_word(std::string_view word, std::string_view what) {
  if (std::ranges::any_of(word, [](char c) { return c < '!' || c > '~'; })) {
    fail(fmt::format("ERR {} cannot contain spaces, newlines or special characters.", what));
  }
}

Protocol parse_protocol(std::string_view word) {
  const auto version =
      parse_integer(word, "ERR Protocol version is not an integer or out of range");
  if (version != 2 && version != 3) fail("NOPROTO unsupported protocol version");
  return static_cast<Protocol>(version);
}

}  // namespace

void ping(Call& call) {
  if (call.args.size() > 2) fail_arity("ping");
  call.args.size() == 2 ? call.reply.string(call.args[1]) : call.reply.status("PONG");
}

void echo(Call& call) { call.reply.string(call.args[1]); }

void quit(Call& call) {
  call.client.quit = true;
  call.reply.ok();
}

void reset(Call& call) {
  Client& client = call.client;
  client = {.id = client.id, .trusted = client.trusted, .authenticated = client.trusted};
  call.reply.set_protocol(Protocol::resp2);
  call.reply.status("RESET");
}

void select_database(Call& call) {
  if (parse_integer(call.args[1]) != 0) fail("ERR DB index is out of range");
  call.reply.ok();
}

void auth(Call& call) {
  if (call.args.size() > 3) fail_syntax();
  if (call.args.size() == 2 && call.instance.password.empty()) {
    fail(
        "ERR AUTH <password> called without any password configured for the default user. Are you "
        "sure your configuration is correct?");
  }
  authenticate(call, call.args.size() == 3 ? call.args[1] : "default", call.args.back());
  call.reply.ok();
}

void hello(Call& call) {
  const Args args = call.args;
  Reply& reply = call.reply;
  const Protocol protocol = args.size() > 1 ? parse_protocol(args[1]) : reply.protocol();
  Args credentials;
  std::optional<std::string_view> name;
  for (std::size_t i = 2; i < args.size(); ++i) {
    if (is(args[i], "auth") && i + 2 < args.size()) {
      credentials = args.subspan(i + 1, 2);
      i += 2;
    } else if (is(args[i], "setname") && i + 1 < args.size()) {
      name = args[++i];
      check_client_word(*name, "Client names");
    } else {
      fail(fmt::format("ERR Syntax error in HELLO option '{}'", args[i]));
    }
  }
  if (!credentials.empty()) authenticate(call, credentials[0], credentials[1]);
  if (!call.client.authenticated) {
    fail(
        "NOAUTH HELLO must be called with the client already authenticated, otherwise the HELLO "
        "<proto> AUTH <user> <pass> option can be used to authenticate the client and select the "
        "RESP protocol version at the same time");
  }
  if (name) call.client.name = *name;

  reply.set_protocol(protocol);
  reply.map(7);
  reply.key("server").string("redis");
  reply.key("version").string(redis_version);
  reply.key("proto").integer(static_cast<int>(protocol));
  reply.key("id").integer(call.client.id);
  reply.key("mode").string("standalone");
  reply.key("role").string("master");
  reply.key("modules").array(0);
}

void client_id(Call& call) { call.reply.integer(call.client.id); }

void client_getname(Call& call) {
  call.client.name.empty() ? call.reply.nil() : call.reply.string(call.client.name);
}

void client_setname(Call& call) {
  check_client_word(call.args[2], "Client names");
  call.client.name = call.args[2];
  call.reply.ok();
}

/// Checked and then dropped, since no command lists clients.
void client_setinfo(Call& call) {
  const std::string_view attribute = call.args[2];
  if (!is(attribute, "lib-name") && !is(attribute, "lib-ver")) {
    fail(fmt::format("ERR Unrecognized option '{}'", attribute));
  }
  check_client_word(call.args[3], attribute);
  call.reply.ok();
}

void multi(Call& call) {
  if (call.client.transaction) fail("ERR MULTI calls can not be nested");
  call.client.transaction.emplace();
  call.reply.ok();
}

/// Opens the reply. The session then runs the commands.
void exec(Call& call) {
  auto& transaction = call.client.transaction;
  if (!transaction) fail("ERR EXEC without MULTI");
  if (transaction->spoiled) {
    transaction.reset();
    fail("EXECABORT Transaction discarded because of previous errors.");
  }
  transaction->running = true;
  call.reply.array(transaction->commands.size());
}

void discard(Call& call) {
  if (!call.client.transaction) fail("ERR DISCARD without MULTI");
  call.client.transaction.reset();
  call.reply.ok();
}

}  // namespace shmctl::commands
