#pragma once

// One function for each row of the table. It writes one reply, or sets Call::wait and writes
// nothing, or throws. Each checks its arguments in Redis's order, so that a command with two
// faults gets the same error from both.

#include "tools/commands/call.h"

namespace shmctl::commands {

/// The Redis whose stream commands these are. Clients choose features by it.
inline constexpr std::string_view redis_version = "8.8.0";

// append.cpp
void xadd(Call& call);
void xtrim(Call& call);

// edit.cpp
void xdel(Call& call);
void xdelex(Call& call);
void xsetid(Call& call);
void xcfgset(Call& call);
void xidmprecord(Call& call);

// range.cpp
void xlen(Call& call);
void xrange(Call& call);
void xrevrange(Call& call);

// read.cpp
void xread(Call& call);
void xreadgroup(Call& call);

// xgroup.cpp
void xgroup_create(Call& call);
void xgroup_setid(Call& call);
void xgroup_destroy(Call& call);
void xgroup_createconsumer(Call& call);
void xgroup_delconsumer(Call& call);

// pending.cpp
void xack(Call& call);
void xackdel(Call& call);
void xnack(Call& call);
void xpending(Call& call);
void xclaim(Call& call);
void xautoclaim(Call& call);

// xinfo.cpp
void xinfo_stream(Call& call);
void xinfo_groups(Call& call);
void xinfo_consumers(Call& call);

// keys.cpp
void del(Call& call);
void exists(Call& call);
void type(Call& call);
void keys(Call& call);
void scan(Call& call);
void dbsize(Call& call);
void flushall(Call& call);
void function_flush(Call& call);

// connection.cpp
void ping(Call& call);
void echo(Call& call);
void quit(Call& call);
void reset(Call& call);
void select_database(Call& call);
void auth(Call& call);
void hello(Call& call);
void client_id(Call& call);
void client_getname(Call& call);
void client_setname(Call& call);
void client_setinfo(Call& call);
void multi(Call& call);
void exec(Call& call);
void discard(Call& call);

// config.cpp
void config_get(Call& call);
void config_set(Call& call);
void config_resetstat(Call& call);

// introspection.cpp
void info(Call& call);
void server_time(Call& call);
void command_info(Call& call);
void command_count(Call& call);
void help(Call& call);

}  // namespace shmctl::commands
