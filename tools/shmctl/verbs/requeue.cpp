#include <fmt/core.h>
#include <shmstream/error.h>
#include <shmstream/stream.h>

#include <algorithm>
#include <optional>

#include "tools/io/output.h"
#include "tools/io/progress.h"
#include "tools/io/stop.h"
#include "tools/shmctl/stream_options.h"
#include "tools/shmctl/streams.h"
#include "tools/shmctl/verbs/verbs.h"
#include "tools/text/json.h"
#include "tools/text/units.h"

namespace shmctl {
namespace {

using shmstream::Field;
using shmstream::Id;
using shmstream::Stream;

constexpr std::size_t requeue_page = 1024;

struct DeadLetter {
  std::string_view group;
  Id id;
  std::vector<Field> fields;
};

/// Nothing for an entry that is not a dead letter of `origin`.
std::optional<DeadLetter> read_dead_letter(const shmstream::Entry& entry, std::string_view origin) {
  namespace header = shmstream::dead_letter;
  constexpr std::ptrdiff_t header_fields = 4;
  std::vector<Field> fields;
  for (const Field& field : entry) fields.push_back(field);
  const auto id = Id::try_parse(entry[header::id_field]);
  if (std::ssize(fields) <= header_fields || entry[header::stream_field] != origin || !id) {
    return {};
  }
  fields.erase(fields.begin(), fields.begin() + header_fields);
  return DeadLetter{entry[header::group_field], *id, std::move(fields)};
}

/// The fields are compared too, since a stream that was made anew can use an ID again.
bool still_holds(const Stream& origin, const DeadLetter& letter) {
  const shmstream::Batch found = origin.range(letter.id, letter.id);
  return !found.empty() && std::ranges::equal(found.front(), letter.fields);
}

class RequeueVerb final : public Verb {
 public:
  void declare(Syntax& syntax) override {
    syntax.description =
        "Put the dead letters in NAME:dead back. While the stream still holds an entry, only the "
        "group that gave up on it gets it again, with a fresh delivery count. Otherwise it is "
        "appended again, and every group gets it. A dead letter is deleted only after that is on "
        "disk.";
    syntax.examples = {
        {"See what would go back", "shmctl requeue jobs --dry-run"},
        {"Put one group's dead letters back", "shmctl requeue jobs --group workers"}};
    syntax.argument("NAME", "The stream that they came from.", name_);
    syntax.option("-g,--group", "GROUP", "Only those of this group.", group_);
    syntax.option("--from", "START", "Only from this ID in NAME:dead, time or time ago on.", first_,
                  parse_first_id);
    syntax.option("--to", "END", "Only up to this one.", last_, parse_last_id);
    syntax.option("--count", "N", "At most N.", left_, parse_count);
    syntax.flag("--dry-run", "Only count them.", dry_run_);
  }

  int run(const Context& context) override {
    catch_stop_signals();
    const Stream origin = open_to_change(name_, context.location);
    if (group_) existing_group(origin, *group_);
    if (const auto dead = Stream::find(origin.dead_letter_name(), {.location = context.location})) {
      requeue_from(*dead, origin);
    }
    const Json outcome = Json()
                             .set("stream", name_)
                             .set("redelivered", redelivered_)
                             .set("appended", appended_)
                             .set("left", refused_)
                             .set("dry_run", dry_run_);
    print(context.json ? outcome.line()
                       : fmt::format("{} {}: {} for their own group, {} appended again.\n",
                                     dry_run_ ? "Would put back" : "Put back",
                                     format_entries(redelivered_ + appended_),
                                     format_count(redelivered_), format_count(appended_)));
    return refused_ == 0 && !stop_requested() ? exit_done : exit_failed;
  }

 private:
  void requeue_from(const Stream& dead, const Stream& origin) {
    // Entries that fail again meanwhile stay dead letters, or this might never end.
    last_ = std::min(last_, dead.top_id());
    auto producer = origin.producer();
    ProgressMeter meter{name_};
    const std::uint64_t total = std::min(left_, dead.length());
    while (left_ != 0 && !stop_requested()) {
      const shmstream::Batch page = dead.range(first_, last_, requeue_page);
      if (page.empty()) break;
      std::vector<Id> done;
      const auto settle = [&] {
        if (dry_run_ || done.empty()) return;
        origin.sync();
        dead.erase(done);
        dead.sync();
      };
      try {
        for (const shmstream::Entry& entry : page) {
          if (left_ != 0 && put_back(entry, origin, producer)) done.push_back(entry.id());
        }
      } catch (const shmstream::Error&) {
        settle();
        throw;
      }
      settle();
      meter.update(redelivered_ + appended_, total);
      if (page.back().id() == last_) break;
      first_ = page.back().id().next();
    }
  }

  bool put_back(const shmstream::Entry& entry, const Stream& origin,
                shmstream::Producer& producer) {
    const auto letter = read_dead_letter(entry, name_);
    if (!letter) return refuse(entry, "it is not a dead letter of this stream");
    if (group_ && letter->group != *group_) return false;

    bool held = still_holds(origin, *letter);
    if (held) {
      const auto group = origin.find_group(letter->group);
      if (!group) return refuse(entry, fmt::format("its group '{}' is gone", letter->group));
      // The entry can be trimmed until its row is there, so look again afterwards.
      if (!dry_run_) {
        held = group->nack({&letter->id, 1}, {.deliveries = 0, .force = true}) != 0 &&
               still_holds(origin, *letter);
      }
    }
    // Keyed by the first ID: an entry that two groups gave up on is appended once for both.
    if (!held && !dry_run_) {
      producer.append_once(letter->fields, {"shmctl requeue", letter->id.str()});
    }
    ++(held ? redelivered_ : appended_);
    --left_;
    return true;
  }

  bool refuse(const shmstream::Entry& entry, std::string_view reason) {
    note(fmt::format("shmctl: left {} where it is: {}", entry.id().str(), reason));
    ++refused_;
    return false;
  }

  std::string name_;
  std::optional<std::string> group_;
  Id first_ = Id::min();
  Id last_ = Id::max();
  std::uint64_t left_ = shmstream::unlimited;
  bool dry_run_ = false;

  std::uint64_t redelivered_ = 0;
  std::uint64_t appended_ = 0;
  std::uint64_t refused_ = 0;
};

}  // namespace

std::unique_ptr<Verb> make_requeue_verb() { return std::make_unique<RequeueVerb>(); }

}  // namespace shmctl
