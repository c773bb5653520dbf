#include "tools/shell/prompt.h"

#include <editline/readline.h>

#include <clocale>
#include <cstdlib>
#include <cstring>
#include <memory>
#include <set>

#include "tools/text/escape.h"

namespace shmctl::shell {
namespace {

using commands::command_names;
using commands::is;
using commands::Keyspace;
using commands::usage_lines;
using commands::WordSplitter;

/// The upper-case words in `text`.
void add_keywords(std::string_view text, std::set<std::string>& words) {
  constexpr std::string_view letters = "ABCDEFGHIJKLMNOPQRSTUVWXYZ";
  for (std::size_t at = text.find_first_of(letters); at != std::string_view::npos;) {
    const std::size_t end = text.find_first_of(" |[]", at);
    words.emplace(text.substr(at, end - at));
    at = text.find_first_of(letters, end);
  }
}

/// What `partial` may become, after the text `before`: a command, or one of its keywords, or a key.
std::set<std::string> completions(Keyspace& keys, std::string_view before,
                                  std::string_view partial) {
  WordSplitter splitter;
  const Args typed = splitter.split(before).value_or(Args{});
  std::set<std::string> words;
  if (typed.empty() || is(typed[0], "help")) {
    for (const std::string& name : command_names()) words.insert(name);
  } else {
    for (const std::string& line : usage_lines(typed[0])) {
      add_keywords(std::string_view{line}.substr(typed[0].size()), words);
    }
  }
  std::erase_if(words,
                [&](const auto& word) { return !word.starts_with(commands::to_upper(partial)); });
  if (typed.empty()) return words;

  // A key is the likelier meaning: `s` should give `sales` rather than STREAMS.
  std::set<std::string> matching_keys;
  for (const std::string& name : keys.names()) {
    const bool bare = name.find_first_of(" \"'") == std::string::npos && escaped(name) == name;
    if (bare && name.starts_with(partial)) matching_keys.insert(name);
  }
  return matching_keys.empty() ? words : matching_keys;
}

/// libedit's callbacks take no context.
struct Completion {
  Keyspace* keys = nullptr;
  std::set<std::string> left;

  static Completion& current() {
    static Completion completion;
    return completion;
  }

  static char* next(const char* /*partial*/, int /*state*/) {
    auto& left = current().left;
    return left.empty() ? nullptr : strdup(left.extract(left.begin()).value().c_str());
  }

  static char** attempt(const char* partial, int /*start*/, int /*end*/) {
    rl_attempted_completion_over = 1;  // Never file names.
    std::string_view before{rl_line_buffer};
    before = before.substr(0, rl_point);
    before = before.substr(0, before.rfind(' ') + 1);
    try {
      current().left = completions(*current().keys, before, partial);
    } catch (const shmstream::Error&) {
      return nullptr;  // It must not unwind through C, and the next command will report it.
    }
    return rl_completion_matches(partial, next);
  }
};

/// $SHMCTL_HISTFILE, or ~/.shmctl_history. Empty: no file.
std::string history_file() {
  if (const char* file = std::getenv("SHMCTL_HISTFILE")) return file;
  const char* home = std::getenv("HOME");
  return home == nullptr ? "" : std::string{home} + "/.shmctl_history";
}

void print_help(Output& output, Args topics) {
  std::vector<std::string> names{topics.begin(), topics.end()};
  if (names.empty()) names = command_names();
  for (const std::string& name : names) {
    const auto lines = usage_lines(name);
    if (lines.empty()) output.line("No such command: " + escaped(name));
    for (const std::string& line : lines) output.line(line);
  }
}

}  // namespace

void run_prompt(Shell& shell) {
  std::ignore = std::setlocale(LC_CTYPE, "C.UTF-8");  // Or libedit drops what is not ASCII.
  Completion::current().keys = &shell.keys();
  rl_attempted_completion_function = Completion::attempt;
  rl_basic_word_break_characters = " ";
  using_history();
  stifle_history(1000);
  const std::string history = history_file();
  if (!history.empty()) read_history(history.c_str());

  WordSplitter splitter;
  while (!shell.quit()) {
    const std::unique_ptr<char, decltype(&std::free)> line{readline("shmstream> "), std::free};
    if (!line) break;
    const Args words = splitter.split(line.get()).value_or(Args{});
    const std::string_view first = words.empty() ? "" : words[0];
    if (is(first, "exit") || is(first, "quit")) break;
    if (*line != '\0' && !is(first, "auth") && !is(first, "hello")) {
      add_history(line.get());
      if (!history.empty()) write_history(history.c_str());
    }
    if (is(first, "help") || first == "?") {
      print_help(shell.output(), words.subspan(1));
    } else {
      shell.run_line(line.get());
      shell.print();
    }
    shell.commit();
  }
}

}  // namespace shmctl::shell
