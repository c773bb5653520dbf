#include "tools/shmctl/cli/verb.h"

#include <algorithm>

namespace shmctl {

void Context::declare(Syntax& syntax) {
  syntax.section("Options of every verb");
  syntax.option("--dir", "DIR",
                "Where regions live. Default: $SHMSTREAM_DIR, or /dev/shm/shmstream-UID.",
                location.dir);
  syntax.option("--data-dir", "DIR",
                "Where durable data lives. Default: $SHMSTREAM_DATA_DIR, or "
                "$XDG_STATE_HOME/shmstream.",
                location.data_dir);
  syntax.flag("--json", "Print JSON.", json);
  syntax.flag("-h,--help", "Show help and examples.", help);
}

const VerbEntry* find_verb(VerbTable verbs, std::string_view name) {
  const auto found = std::ranges::find(verbs, name, &VerbEntry::name);
  return found == verbs.end() ? nullptr : &*found;
}

}  // namespace shmctl
