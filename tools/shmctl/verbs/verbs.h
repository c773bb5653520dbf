#pragma once

#include <memory>
#include <string_view>

#include "tools/shmctl/cli/verb.h"

namespace shmctl {

/// In the order of `shmctl --help`.
VerbTable all_verbs();

/// The verb for a word that other tools use, such as "ls" for "list". Empty if there is none.
std::string_view verb_for_synonym(std::string_view word);

std::unique_ptr<Verb> make_bridge_verb();
std::unique_ptr<Verb> make_checkpoint_verb();
std::unique_ptr<Verb> make_config_verb();
std::unique_ptr<Verb> make_consume_verb();
std::unique_ptr<Verb> make_create_verb();
std::unique_ptr<Verb> make_demo_verb();
std::unique_ptr<Verb> make_doctor_verb();
std::unique_ptr<Verb> make_export_verb();
std::unique_ptr<Verb> make_import_verb();
std::unique_ptr<Verb> make_info_verb();
std::unique_ptr<Verb> make_ls_verb();
std::unique_ptr<Verb> make_metrics_verb();
std::unique_ptr<Verb> make_produce_verb();
std::unique_ptr<Verb> make_requeue_verb();
std::unique_ptr<Verb> make_rm_verb();
std::unique_ptr<Verb> make_serve_verb();
std::unique_ptr<Verb> make_tail_verb();
std::unique_ptr<Verb> make_top_verb();
std::unique_ptr<Verb> make_verify_verb();

}  // namespace shmctl
