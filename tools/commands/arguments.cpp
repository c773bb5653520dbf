#include "tools/commands/arguments.h"

#include <fmt/core.h>

#include <cctype>

#include "tools/text/digits.h"

namespace shmctl::commands {

void fail(std::string_view message) {
  std::string text{message};
  std::ranges::replace(text, '\0', ' ');  // what() would end there.
  throw CommandError(text);
}

void fail_syntax() { fail("ERR syntax error"); }

void fail_arity(std::string_view command) {
  fail(fmt::format("ERR wrong number of arguments for '{}' command", command));
}

void fail_subcommand(Args args) {
  fail(fmt::format("ERR unknown subcommand or wrong number of arguments for '{}'. Try {} HELP.",
                   args[1], to_upper(args[0])));
}

std::string_view excerpt(std::string_view word) { return word.substr(0, 128); }

std::string to_upper(std::string_view word) {
  std::string upper{word};
  for (char& c : upper) c = c >= 'a' && c <= 'z' ? static_cast<char>(c - 32) : c;
  return upper;
}

std::optional<std::int64_t> try_integer(std::string_view word) {
  if (word.size() > 1 && (word.starts_with('0') || word.starts_with("-0"))) return std::nullopt;
  return try_number<std::int64_t>(word);
}

std::optional<std::uint64_t> try_unsigned(std::string_view word) {
  while (!word.empty() && std::isspace(static_cast<unsigned char>(word[0])) != 0) {
    word.remove_prefix(1);
  }
  if (word.starts_with('+')) word.remove_prefix(1);
  return try_number<std::uint64_t>(word);
}

std::int64_t parse_integer(std::string_view word, std::string_view error) {
  const auto value = try_integer(word);
  if (!value) fail(error);
  return *value;
}

std::size_t parse_count_up_to(std::string_view word, std::size_t most, std::string_view error) {
  const std::int64_t value = parse_integer(word, error);
  if (value < 1 || static_cast<std::size_t>(value) > most) fail(error);
  return value;
}

std::optional<Id> try_id(std::string_view word, std::uint64_t missing_seq) {
  constexpr std::size_t longest = 127;
  if (word.size() > longest) return std::nullopt;
  const std::size_t dash = word.find('-');
  const auto ms = try_unsigned(word.substr(0, dash));
  const auto seq =
      dash == std::string_view::npos ? missing_seq : try_unsigned(word.substr(dash + 1));
  return ms && seq ? std::optional{Id{*ms, *seq}} : std::nullopt;
}

Id parse_id(std::string_view word, std::uint64_t missing_seq) {
  const auto id = try_id(word, missing_seq);
  if (!id) fail("ERR Invalid stream ID specified as stream command argument");
  return *id;
}

std::vector<Id> parse_ids(Args words) {
  std::vector<Id> ids;
  ids.reserve(words.size());
  for (const std::string_view word : words) ids.push_back(parse_id(word));
  return ids;
}

Id parse_bound(std::string_view word, std::uint64_t missing_seq) {
  if (word == "-") return Id::min();
  if (word == "+") return Id::max();
  return parse_id(word, missing_seq);
}

Id parse_range_start(std::string_view word) {
  if (!word.starts_with('(')) return parse_bound(word);
  const Id excluded = parse_id(word.substr(1));
  if (excluded == Id::max()) fail("ERR invalid start ID for the interval");
  return excluded.next();
}

Id parse_range_end(std::string_view word) {
  if (!word.starts_with('(')) return parse_bound(word, Id::max_part);
  const Id excluded = parse_id(word.substr(1), Id::max_part);
  if (excluded == Id::min()) fail("ERR invalid end ID for the interval");
  return excluded.previous();
}

std::optional<shmstream::RefPolicy> try_policy(std::string_view word) {
  if (is(word, "keepref")) return shmstream::RefPolicy::keep;
  if (is(word, "delref")) return shmstream::RefPolicy::remove;
  if (is(word, "acked")) return shmstream::RefPolicy::acked;
  return std::nullopt;
}

DeleteOptions parse_delete_options(Args words) {
  std::optional<shmstream::RefPolicy> policy;
  Args ids;
  while (!words.empty()) {
    if (!policy && try_policy(words[0])) {
      policy = try_policy(words[0]);
      words = words.subspan(1);
    } else if (is(words[0], "ids") && words.size() > 1) {
      const std::size_t count = parse_count_up_to(words[1], shmstream::unlimited,
                                                  "ERR Number of IDs must be a positive integer");
      if (count > words.size() - 2) {
        fail("ERR The `numids` parameter must match the number of arguments");
      }
      ids = words.subspan(2, count);
      words = words.subspan(2 + count);
    } else {
      fail_syntax();
    }
  }
  if (ids.empty()) fail_syntax();
  return {policy.value_or(shmstream::RefPolicy::keep), ids};
}

}  // namespace shmctl::commands
