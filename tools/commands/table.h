#pragma once

// The one table of commands, for the command line, standard input and the gateway.

#include <cstdint>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "tools/commands/arguments.h"

namespace shmctl::commands {

struct Call;

struct Command {
  enum Flag : std::uint8_t {
    reads = 1U << 0U,        ///< It reads streams and changes none.
    writes = 1U << 1U,       ///< It may change a stream.
    before_auth = 1U << 2U,  ///< It needs no password.
    unqueued = 1U << 3U,     ///< It runs at once inside MULTI.
  };

  /// In lower case. A subcommand's is "command|subcommand".
  std::string_view name;
  /// The number of words, the name included; if negative, the least number.
  int arity;
  unsigned flags;
  /// Null for a command that is only a family of subcommands.
  void (*run)(Call&);
  /// Its arguments, as help shows them.
  std::string_view syntax;

  [[nodiscard]] bool accepts(Args args) const {
    return arity < 0 ? std::ssize(args) >= -arity : std::ssize(args) == arity;
  }
  [[nodiscard]] bool touches_keys() const { return (flags & (reads | writes)) != 0; }
  [[nodiscard]] bool is_subcommand() const { return name.find('|') != std::string_view::npos; }
  /// The name, or for a subcommand its first half.
  [[nodiscard]] std::string_view family() const { return name.substr(0, name.find('|')); }
};

/// In alphabetical order, with each command's subcommands after it.
std::span<const Command> table();

/// Every command's name, in upper case and in alphabetical order.
std::vector<std::string> command_names();

/// Null if there is none. Any letter case will do.
const Command* find_command(std::string_view name);

/// The command or subcommand that `args` names. Throws CommandError if there is none.
const Command& resolve(Args args);

/// The forms of one command, such as "XGROUP DESTROY key group". Empty if there is no such command.
std::vector<std::string> usage_lines(std::string_view name);

}  // namespace shmctl::commands
