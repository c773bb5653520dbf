#include <fmt/format.h>
#include <shmstream/error.h>
#include <shmstream/stream.h>

#include <csignal>
#include <span>
#include <stdexcept>
#include <string>
#include <vector>

#include "tools/commands/table.h"
#include "tools/io/descriptors.h"
#include "tools/io/output.h"
#include "tools/shell/cli.h"
#include "tools/shmctl/cli/complete.h"
#include "tools/shmctl/cli/help.h"
#include "tools/shmctl/cli/parser.h"
#include "tools/shmctl/cli/suggest.h"
#include "tools/shmctl/verbs/verbs.h"
#include "tools/text/usage_error.h"

namespace shmctl {
namespace {

using Words = std::span<const std::string>;

class Program {
 public:
  Program() {
    syntax_.description =
        "Use and look after shmstream streams. Besides its own verbs, shmctl takes every Redis "
        "stream command, in Redis's syntax and any letter case. With no arguments it reads such "
        "commands from standard input; at a terminal that is a prompt.";
    syntax_.examples = {
        {"Append lines", "seq 100 | shmctl produce jobs"},
        {"Share them among a group's members", "shmctl consume jobs --group workers --count 100"},
        {"Use a Redis command", "shmctl XADD orders '*' type created id 1001"}};
    syntax_.flag("--version", "Print the version.", version_);
    context_.declare(syntax_);
  }

  /// Reports any failure, and returns the exit status.
  int run(Words words) {
    try {
      return dispatch(parse_leading(syntax_, words));
    } catch (const OutputClosed&) {
      return exit_done;
    } catch (const UsageError& error) {
      fail(error, exit_usage);
      note(fmt::format("Try `{} --help`.", invoked_));
      return exit_usage;
    } catch (const shmstream::Error& error) {
      const bool usage = error.code() == shmstream::Errc::invalid_argument;
      return fail(error, usage ? exit_usage : exit_failed);
    } catch (const std::exception& error) {
      return fail(error, exit_failed);
    }
  }

 private:
  static int fail(const std::exception& error, int status) {
    note(fmt::format("shmctl: {}", error.what()));
    return status;
  }

  static int show(std::string_view text) {
    print(text);
    return exit_done;
  }

  int dispatch(Words words) {
    if (version_) return show(fmt::format("shmctl {}\n", shmstream::version()));
    if (!words.empty() && words.front() == "help") {
      context_.help = true;
      words = words.subspan(1);
    }
    const VerbEntry* entry = words.empty() ? nullptr : find_verb(all_verbs(), words.front());
    if (entry != nullptr) return run_verb(*entry, words.subspan(1));
    if (context_.help) return show(help_on(words));

    const shell::Options options{.streams = {.location = context_.location}, .json = context_.json};
    if (words.empty()) return shell::run_input(options);
    if (commands::find_command(words.front()) != nullptr) return shell::run(words, options);

    // These two serve the files in packaging/.
    if (words.front() == "__man") return show(man_page(syntax_, all_verbs()));
    if (words.front() == "__complete") return show_completion(words.subspan(1));
    throw UsageError(fmt::format("unknown verb '{}'{}", words.front(), suggestion(words.front())));
  }

  int run_verb(const VerbEntry& entry, Words words) {
    invoked_ += fmt::format(" {}", entry.name);
    DeclaredVerb declared{entry};
    context_.declare(declared.syntax);
    parse_all(declared.syntax, words, context_.help);
    return context_.help ? show(verb_help(entry, declared.syntax)) : declared.verb->run(context_);
  }

  /// A Redis command's forms, or else shmctl's own help.
  [[nodiscard]] std::string help_on(Words words) const {
    const auto forms = commands::usage_lines(words.empty() ? "" : words.front());
    return forms.empty() ? program_help(syntax_, all_verbs())
                         : fmt::format("Usage: shmctl {}\n", fmt::join(forms, "\n       shmctl "));
  }

  /// "files" or "words", then the words, each ended by a NUL.
  static int show_completion(Words typed) {
    const Completion completion = complete(typed, all_verbs(), commands::command_names());
    std::string text = fmt::format("{}{}", completion.files ? "files" : "words", '\0');
    for (const std::string& word : completion.words) text += word + '\0';
    return show(text);
  }

  static std::string suggestion(std::string_view word) {
    if (const std::string_view verb = verb_for_synonym(word); !verb.empty()) word = verb;
    std::vector<std::string> known;
    for (const VerbEntry& entry : all_verbs()) known.emplace_back(entry.name);
    for (const std::string& name : commands::command_names()) known.push_back(name);
    return did_you_mean(word, known);
  }

  Context context_;
  Syntax syntax_;
  bool version_ = false;
  std::string invoked_ = "shmctl";
};

}  // namespace
}  // namespace shmctl

int main(int argc, char** argv) {
  shmctl::occupy_closed_standard_descriptors();
  for (const int signal : shmctl::failed_write_signals) {
    static_cast<void>(std::signal(signal, SIG_IGN));
  }
  return shmctl::Program{}.run(std::vector<std::string>{argv + 1, argv + argc});
}
