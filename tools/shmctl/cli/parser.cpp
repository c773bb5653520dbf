// The one file that includes CLI11, which takes long to compile.

#include "tools/shmctl/cli/parser.h"

#include <fmt/core.h>

#include <CLI/App.hpp>
#include <CLI/Config.hpp>
#include <CLI/Formatter.hpp>

#include "tools/shmctl/cli/suggest.h"
#include "tools/text/usage_error.h"

namespace shmctl {
namespace {

void store_parameter(const Parameter& parameter, const std::string& text) {
  try {
    parameter.set(text);
  } catch (const std::exception& error) {
    throw UsageError(fmt::format("{}: {}", parameter.label(), error.what()));
  }
}

/// Returns the words that no option took. Arguments are left among them because CLI11 would split
/// a stream called "[a,b]" in two.
std::vector<std::string> take_options(CLI::App& app, const Syntax& syntax,
                                      std::span<const std::string> words) {
  app.allow_extras()->set_help_flag();
  for (const Parameter& option : syntax.options) {
    if (option.value.empty()) {
      app.add_flag_callback(option.names, [&option] { option.set(""); });
      continue;
    }
    const CLI::callback_t store = [&option](const CLI::results_t& values) {
      store_parameter(option, values.back());
      return true;
    };
    app.add_option(option.names, store)->type_name(option.value)->take_last();
  }
  try {
    app.parse(std::vector<std::string>{words.rbegin(), words.rend()});
  } catch (const CLI::ParseError& error) {
    throw UsageError(error.what());
  }
  return app.remaining();
}

void refuse_unknown_option(const Syntax& syntax, const std::string& word) {
  if (word.size() < 2 || word.front() != '-') return;
  std::vector<std::string> known;
  known.reserve(syntax.options.size());
  for (const Parameter& option : syntax.options) known.push_back(option.label());
  const std::string name = word.substr(0, word.find('='));
  throw UsageError(fmt::format("unknown option '{}'{}", name, did_you_mean(name, known)));
}

}  // namespace

std::vector<std::string> parse_leading(const Syntax& syntax, std::span<const std::string> words) {
  CLI::App app;
  app.prefix_command();
  std::vector<std::string> rest = take_options(app, syntax, words);
  if (!rest.empty()) refuse_unknown_option(syntax, rest.front());
  return rest;
}

void parse_all(const Syntax& syntax, std::span<const std::string> words, const bool& help) {
  CLI::App app;
  const std::vector<std::string> rest = take_options(app, syntax, words);
  if (help) return;

  std::size_t given = 0;
  bool options_ended = false;
  for (const std::string& word : rest) {
    if (!options_ended) {
      options_ended = word == "--";
      if (options_ended) continue;
      refuse_unknown_option(syntax, word);
    }
    if (given < syntax.arguments.size()) {
      store_parameter(syntax.arguments[given++], word);
    } else if (given != 0 && syntax.arguments.back().repeated) {
      store_parameter(syntax.arguments.back(), word);
    } else {
      throw UsageError(fmt::format("unexpected argument '{}'", word));
    }
  }
  if (given < syntax.arguments.size() && syntax.arguments[given].required) {
    throw UsageError(fmt::format("{} is missing", syntax.arguments[given].label()));
  }
  for (const Parameter& option : syntax.options) {
    if (option.required && app.count(option.label()) == 0) {
      throw UsageError(fmt::format("{} is missing", option.label()));
    }
  }
}

}  // namespace shmctl
