#include "tools/shmctl/cli/complete.h"

#include <shmstream/stream.h>

#include <algorithm>
#include <optional>

#include "tools/shmctl/streams.h"

namespace shmctl {
namespace {

/// Follows a command line that is not finished, and so cannot be parsed.
class LineSoFar {
 public:
  explicit LineSoFar(VerbTable verbs) : verbs_(verbs) { context_.declare(syntax_); }

  void take(const std::string& word) {
    if (awaited_ != nullptr) {
      if (awaited_->value == "DIR") awaited_->set(word);
      awaited_ = nullptr;
    } else if (word.starts_with('-')) {
      const auto found = std::ranges::find_if(
          syntax_.options, [&](const Parameter& option) { return option.answers_to(word); });
      if (found != syntax_.options.end() && !found->value.empty()) awaited_ = &*found;
    } else {
      if (const VerbEntry* entry = find_verb(verbs_, word); entry != nullptr && plain_.empty()) {
        verb_ = entry->make();
        verb_->declare(syntax_);
      }
      plain_.push_back(word);
    }
  }

  [[nodiscard]] Completion next(const std::vector<std::string>& redis_commands) const {
    if (awaited_ != nullptr) return values_of(*awaited_);
    if (!plain_.empty() && !verb_) return {shmstream::Stream::list(context_.location)};

    Completion completion;
    if (plain_.empty()) {
      completion.words = redis_commands;
      for (const VerbEntry& entry : verbs_) completion.words.emplace_back(entry.name);
    } else if (plain_.size() <= syntax_.arguments.size()) {
      completion = values_of(syntax_.arguments[plain_.size() - 1]);
    } else if (!syntax_.arguments.empty() && syntax_.arguments.back().repeated) {
      completion = values_of(syntax_.arguments.back());
    }
    for (const Parameter& option : syntax_.options) completion.words.push_back(option.label());
    return completion;
  }

 private:
  [[nodiscard]] Completion values_of(const Parameter& parameter) const {
    if (parameter.value == "NAME") return {shmstream::Stream::list(context_.location)};
    if (parameter.value == "GROUP" && plain_.size() > 1) {
      return {group_names(open_to_look(plain_[1], context_.location))};
    }
    return {parameter.choices, parameter.value == "FILE" || parameter.value == "DIR"};
  }

  VerbTable verbs_;
  Context context_;
  std::unique_ptr<Verb> verb_;
  Syntax syntax_;
  /// The verb and its arguments.
  std::vector<std::string> plain_;
  /// The option whose value comes next.
  const Parameter* awaited_ = nullptr;
};

}  // namespace

Completion complete(std::span<const std::string> typed, VerbTable verbs,
                    const std::vector<std::string>& redis_commands) {
  LineSoFar line{verbs};
  for (const std::string& word : typed) line.take(word);
  return line.next(redis_commands);
}

}  // namespace shmctl
