// XADD, and the trimming that it shares with XTRIM.

#include <fmt/core.h>

#include "tools/commands/handlers.h"

namespace shmctl::commands {
namespace {

using shmstream::Errc;
using shmstream::NewId;

/// Reads and applies `MAXLEN|MINID [=|~] threshold`, `LIMIT n` and the reference policy.
class TrimOptions {
 public:
  /// Returns how many of the first words are a trim option, or 0.
  std::size_t take(Args words) {
    const bool has_value = words.size() > 1;
    if (has_value && (is(words[0], "maxlen") || is(words[0], "minid"))) return threshold(words);
    if (has_value && is(words[0], "limit")) {
      limit_ = parse_integer(words[1]);
      if (*limit_ < 0) fail("ERR The LIMIT argument must be >= 0.");
      return 2;
    }
    if (policy_) return 0;
    policy_ = try_policy(words[0]);
    return policy_ ? 1 : 0;
  }

  void validate(bool required) const {
    if (limit_.value_or(0) != 0 && !given()) {
      fail("ERR syntax error, LIMIT cannot be used without specifying a trimming strategy");
    }
    if (required && !given()) {
      fail("ERR syntax error, XTRIM must be called with a trimming strategy");
    }
    if (limit_ && !approximate_) {
      fail("ERR syntax error, LIMIT cannot be used without the special ~ option");
    }
  }

  [[nodiscard]] bool given() const { return trim_.max_len || trim_.min_id; }

  /// False if apply() is sure to remove nothing, as after most appends with `MAXLEN ~`.
  [[nodiscard]] bool is_due(Key& key, std::uint64_t step, Id appended) const {
    if (!approximate_ || !trim_.max_len) return given();
    return !key.is_shorter_than(*trim_.max_len + step, appended);
  }

  /// Returns how many entries went.
  [[nodiscard]] std::uint64_t apply(Key& key, std::uint64_t step) const {
    constexpr std::uint64_t default_steps = 100;
    shmstream::Trim trim = trim_;
    trim.policy = policy_.value_or(trim.policy);
    if (approximate_ && limit_ != 0) trim.limit = limit_ ? *limit_ : default_steps * step;
    if (approximate_ && trim.max_len) {
      const std::uint64_t length = key.stream().length();
      trim.limit = std::min(trim.limit, length - std::min(length, *trim.max_len)) / step * step;
      if (trim.limit == 0) return 0;
    }
    return key.change().trim(trim);
  }

 private:
  std::size_t threshold(Args words) {
    if (given()) {
      fail("ERR syntax error, MAXLEN and MINID options at the same time are not compatible");
    }
    const bool marked = words.size() > 2 && (words[1] == "~" || words[1] == "=");
    approximate_ = marked && words[1] == "~";
    const std::string_view value = words[marked ? 2 : 1];
    if (is(words[0], "minid")) {
      trim_.min_id = parse_id(value);
    } else {
      const std::int64_t length = parse_integer(value);
      if (length < 0) fail("ERR The MAXLEN argument must be >= 0.");
      trim_.max_len = length;
    }
    return marked ? 3 : 2;
  }

  shmstream::Trim trim_;
  bool approximate_ = false;
  std::optional<std::int64_t> limit_;
  std::optional<shmstream::RefPolicy> policy_;
};

struct AddRequest {
  bool create = true;
  TrimOptions trim;
  std::optional<shmstream::DedupKey> dedup;
  NewId id;
  Args fields;
};

/// Like TrimOptions::take(), for IDMP and IDMPAUTO.
std::size_t take_dedup_option(Args words, std::optional<shmstream::DedupKey>& dedup) {
  const bool automatic = is(words[0], "idmpauto") && words.size() > 1;
  if (!automatic && !(is(words[0], "idmp") && words.size() > 2)) return 0;
  if (dedup) fail("ERR syntax error, IDMP/IDMPAUTO specified multiple times");
  if (words[1].empty()) {
    fail(fmt::format("ERR syntax error, {} requires a non-empty producer ID", to_upper(words[0])));
  }
  dedup = {.producer = words[1]};
  if (automatic) return 2;
  if (words[2].empty()) fail("ERR syntax error, IDMP requires a non-empty idempotent ID");
  dedup->key = words[2];
  return 3;
}

NewId parse_new_id(std::string_view word) {
  if (word == "*") return {};
  const std::size_t dash = word.find('-');
  if (dash != std::string_view::npos && word.substr(dash) == "-*") {
    return NewId::in_millisecond(parse_id(word.substr(0, dash)).ms);
  }
  return parse_id(word);
}

AddRequest parse_add(Args words) {
  AddRequest request;
  while (!words.empty() && words[0] != "*") {
    std::size_t taken = request.trim.take(words);
    if (taken == 0) taken = take_dedup_option(words, request.dedup);
    if (taken == 0) {
      if (!is(words[0], "nomkstream")) break;
      request.create = false;
      taken = 1;
    }
    words = words.subspan(taken);
  }
  if (!words.empty()) request.id = parse_new_id(words[0]);
  if (request.dedup && request.id.kind != NewId::Kind::generated) {
    fail("ERR syntax error, IDMP/IDMPAUTO can be used only with auto-generated IDs");
  }
  request.trim.validate(false);
  if (words.size() < 3 || words.size() % 2 == 0) fail_arity("xadd");
  if (request.id.kind == NewId::Kind::exact && request.id.id == Id::min()) {
    fail("ERR The ID specified in XADD must be greater than 0-0");
  }
  request.fields = words.subspan(1);
  return request;
}

/// Nothing if the stream is full.
std::optional<shmstream::Appended> try_add(Key& key, const AddRequest& request,
                                           shmstream::Payload payload) {
  try {
    if (request.dedup) return key.producer().try_append_once(payload, *request.dedup);
    const auto id = key.producer().try_append(payload, request.id);
    return id ? std::optional{shmstream::Appended{*id}} : std::nullopt;
  } catch (const shmstream::Error& error) {
    if (error.code() != Errc::id_too_small && error.code() != Errc::id_exhausted) throw;
    fail(key.stream().top_id() == Id::max()
             ? "ERR The stream has exhausted the last possible ID, unable to add more items"
             : "ERR The ID specified in XADD is equal or smaller than the target stream top item");
  }
}

}  // namespace

void xadd(Call& call) {
  const std::string_view name = call.args[1];
  const AddRequest request = parse_add(call.args.subspan(2));
  Key* key = request.create ? &call.instance.keys.find_or_create(name) : call.find(name);
  if (key == nullptr) return call.reply.nil();

  auto& fields = call.client.fields;
  fields.clear();
  for (std::size_t i = 0; i < request.fields.size(); i += 2) {
    fields.emplace_back() = {request.fields[i], request.fields[i + 1]};
  }

  auto appended = try_add(*key, request, fields);
  // Redis trims after it appends, but here the trim may be what makes room.
  if (!appended && request.trim.given() && request.trim.apply(*key, 1) != 0) {
    appended = try_add(*key, request, fields);
  }
  if (!appended) return call.wait_for_room(key->stream());

  call.reply.id(appended->id);
  if (appended->duplicate) return;
  call.instance.wake(name);
  const std::uint64_t step = call.instance.trim_step;
  if (request.trim.is_due(*key, step, appended->id)) std::ignore = request.trim.apply(*key, step);
}

void xtrim(Call& call) {
  TrimOptions trim;
  for (Args words = call.args.subspan(2); !words.empty();) {
    const std::size_t taken = trim.take(words);
    if (taken == 0) fail_syntax();
    words = words.subspan(taken);
  }
  trim.validate(true);
  Key* key = call.find(call.args[1]);
  call.reply.integer(key == nullptr ? 0 : trim.apply(*key, call.instance.trim_step));
}

}  // namespace shmctl::commands
