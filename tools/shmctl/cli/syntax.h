#pragma once

// What a verb accepts, as data. The parser, --help, the man page and completion all read it.

#include <fmt/format.h>

#include <algorithm>
#include <cstdint>
#include <functional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

namespace shmctl {

/// An option, a flag or a positional argument.
struct Parameter {
  /// "--group" or "-g,--group". Empty for an argument.
  std::string names;
  /// What stands for the value in help, such as "SIZE". Empty for a flag. Completion offers
  /// streams for NAME, groups for GROUP, and files for FILE and DIR.
  std::string value;
  std::string help;
  /// Stores one value, or throws UsageError.
  std::function<void(const std::string&)> set;
  /// The heading that it stands under in help.
  std::string section;
  std::vector<std::string> choices{};
  bool required = false;
  bool repeated = false;

  /// "--group" for an option, and the value's name for an argument.
  [[nodiscard]] std::string label() const {
    return names.empty() ? value : names.substr(names.find("--"));
  }
  [[nodiscard]] bool answers_to(std::string_view word) const {
    return word == label() || word == names.substr(0, names.find(','));
  }
};

struct Example {
  std::string purpose;
  std::string command;
};

/// Each declaration binds a parameter to a variable, which must outlive the parse.
class Syntax {
 public:
  std::string description;
  std::vector<Example> examples;
  std::vector<Parameter> arguments;
  std::vector<Parameter> options;

  /// The options declared from now on stand under this heading.
  void section(std::string_view heading) { section_ = heading; }

  Parameter& argument(std::string_view value, std::string_view help, std::string& target);
  /// Takes all the arguments that are left, if any.
  Parameter& argument(std::string_view value, std::string_view help,
                      std::vector<std::string>& target);

  void flag(std::string_view names, std::string_view help, bool& target, bool given = true);

  /// Stores `parse(text)`.
  template <class Target, class Parse>
  Parameter& option(std::string_view names, std::string_view value, std::string_view help,
                    Target& target, Parse parse) {
    return add(options, names, value, help,
               [&target, parse](const std::string& text) { target = parse(text); });
  }
  template <class Target>
  Parameter& option(std::string_view names, std::string_view value, std::string_view help,
                    Target& target) {
    return option(names, value, help, target, [](const std::string& text) { return text; });
  }

  /// An option whose value is one of a few words.
  template <class Value, class Target>
  void choice(std::string_view names, std::string_view help, Target& target,
              const std::vector<std::pair<std::string, Value>>& meanings) {
    std::vector<std::string> words;
    words.reserve(meanings.size());
    for (const auto& meaning : meanings) words.push_back(meaning.first);
    option(names, fmt::to_string(fmt::join(words, "|")), help, target,
           [words, meanings](const std::string& text) {
             return meanings[index_of_choice(words, text)].second;
           })
        .choices = words;
  }

 private:
  static std::size_t index_of_choice(const std::vector<std::string>& words, std::string_view text);
  Parameter& add(std::vector<Parameter>& list, std::string_view names, std::string_view value,
                 std::string_view help, std::function<void(const std::string&)> set);

  std::string section_ = "Options";
};

/// Throws UsageError for anything but a whole number from `least` to `most`.
std::uint64_t parse_count_within(std::string_view text, std::uint64_t least, std::uint64_t most);

/// A parser for Syntax::option().
template <class Number>
auto count_within(Number least, Number most) {
  return [least, most](std::string_view text) {
    return static_cast<Number>(parse_count_within(text, least, most));
  };
}

}  // namespace shmctl
