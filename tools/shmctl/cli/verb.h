#pragma once

#include <shmstream/options.h>

#include <memory>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "tools/shmctl/cli/syntax.h"

namespace shmctl {

inline constexpr int exit_done = 0;
inline constexpr int exit_failed = 1;
inline constexpr int exit_usage = 2;

/// The options that every verb takes, before or after its name.
struct Context {
  shmstream::Location location;
  bool json = false;
  bool help = false;

  void declare(Syntax& syntax);
};

/// One run of one of shmctl's verbs. Its options are its members.
class Verb {
 public:
  Verb() = default;
  Verb(const Verb&) = delete;
  Verb& operator=(const Verb&) = delete;
  virtual ~Verb() = default;

  virtual void declare(Syntax& syntax) = 0;
  /// Returns the exit status. A failure may also be thrown.
  virtual int run(const Context& context) = 0;
};

struct VerbEntry {
  std::string_view name;
  /// Its heading in the list of verbs.
  std::string_view section;
  std::string_view summary;
  std::unique_ptr<Verb> (*make)();
};

using VerbTable = std::span<const VerbEntry>;

/// Null if there is none.
const VerbEntry* find_verb(VerbTable verbs, std::string_view name);

/// A verb with the syntax that is bound to it.
struct DeclaredVerb {
  explicit DeclaredVerb(const VerbEntry& entry) : verb(entry.make()) { verb->declare(syntax); }

  std::unique_ptr<Verb> verb;
  Syntax syntax;
};

}  // namespace shmctl
