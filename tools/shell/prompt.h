#pragma once

#include "tools/shell/shell.h"

namespace shmctl::shell {

/// Reads commands at a terminal, with editing, history and completion, until the user leaves.
void run_prompt(Shell& shell);

}  // namespace shmctl::shell
