#pragma once

#include "tools/bridge/side.h"

namespace shmctl {

/// Throws unless the target could be an earlier state of the source: it is not ahead, and its
/// newest entries are the source's, apart from what either side has trimmed or deleted.
/// Returns the target's tip.
Tip check_agreement(Side& source, Side& target);

/// Throws Interrupted unless a target is where the bridge left it.
void expect_tip(const Side& target, Tip found, Tip expected);

}  // namespace shmctl
