#pragma once

#include "tools/commands/shell.h"

namespace shmctl::commands {

/// Reads commands at a terminal, with editing, history and completion, until the user leaves.
void run_prompt(Shell& shell);

}  // namespace shmctl::commands
