#pragma once

#include <string>

#include "tools/shmctl/cli/verb.h"

namespace shmctl {

/// `shmctl --help`. `program` holds the description, examples and options of shmctl itself.
std::string program_help(const Syntax& program, VerbTable verbs);

/// `shmctl VERB --help`.
std::string verb_help(const VerbEntry& entry, const Syntax& syntax);

/// The whole man page, in roff.
std::string man_page(const Syntax& program, VerbTable verbs);

}  // namespace shmctl
