#include "tools/shmctl/verbs/verbs.h"

#include <array>
#include <utility>

namespace shmctl {

VerbTable all_verbs() {
  constexpr std::string_view use = "Use a stream";
  constexpr std::string_view look = "Look inside";
  constexpr std::string_view care = "Change and mend";
  constexpr std::string_view reach = "Reach other systems";
  static constexpr auto verbs = std::to_array<VerbEntry>({
      {"demo", use, "Run producers and consumers, kill one, and lose nothing", make_demo_verb},
      {"create", use, "Create a stream with chosen settings", make_create_verb},
      {"produce", use, "Append one entry for each line of input", make_produce_verb},
      {"consume", use, "Print or process entries as a member of a group", make_consume_verb},
      {"tail", use, "Print entries, and follow new ones", make_tail_verb},
      {"ls", look, "List streams", make_ls_verb},
      {"info", look, "Show a stream with its groups, consumers and processes", make_info_verb},
      {"top", look, "Watch streams, groups and consumers live", make_top_verb},
      {"doctor", look, "Name what is wrong, and the command that mends it", make_doctor_verb},
      {"metrics", look, "Print or serve Prometheus metrics", make_metrics_verb},
      {"config", care, "Show or change a stream's or a group's limits", make_config_verb},
      {"requeue", care, "Put dead letters back", make_requeue_verb},
      {"verify", care, "Check every entry, and set damage aside", make_verify_verb},
      {"checkpoint", care, "Write streams to disk for other processes", make_checkpoint_verb},
      {"rm", care, "Remove streams, a group or a consumer", make_rm_verb},
      {"export", reach, "Write entries or a whole backup as JSON Lines", make_export_verb},
      {"import", reach, "Append JSON Lines, or restore a backup", make_import_verb},
      {"serve", reach, "Serve the Redis protocol to stock clients", make_serve_verb},
      {"bridge", reach, "Mirror a stream to or from Redis or Valkey", make_bridge_verb},
  });
  return verbs;
}

std::string_view verb_for_synonym(std::string_view word) {
  static constexpr auto synonyms = std::to_array<std::pair<std::string_view, std::string_view>>({
      {"add", "create"},
      {"backup", "export"},
      {"cat", "tail"},
      {"check", "verify"},
      {"delete", "rm"},
      {"list", "ls"},
      {"publish", "produce"},
      {"read", "tail"},
      {"remove", "rm"},
      {"repair", "verify"},
      {"restore", "import"},
      {"retry", "requeue"},
      {"show", "info"},
      {"status", "info"},
      {"subscribe", "consume"},
      {"write", "produce"},
  });
  for (const auto& [synonym, verb] : synonyms) {
    if (synonym == word) return verb;
  }
  return {};
}

}  // namespace shmctl
