#include <fmt/format.h>
#include <shmstream/error.h>
#include <shmstream/stream.h>

#include <algorithm>
#include <optional>

#include "tools/shmctl/cli/confirm.h"
#include "tools/shmctl/outcome.h"
#include "tools/shmctl/status/status.h"
#include "tools/shmctl/streams.h"
#include "tools/shmctl/verbs/verbs.h"
#include "tools/text/units.h"
#include "tools/text/usage_error.h"

namespace shmctl {
namespace {

using shmstream::Stream;

class RmVerb final : public Verb {
 public:
  void declare(Syntax& syntax) override {
    syntax.description =
        "Remove streams with their data on disk, even damaged ones; or one group; or one consumer, "
        "whose pending entries go back to its group. It asks before it discards anything.";
    syntax.examples = {{"Remove a group that nobody needs", "shmctl rm jobs --group workers"},
                       {"Remove a stream from a script", "shmctl rm jobs --force"}};
    syntax.argument("NAME", "The streams.", names_).required = true;
    syntax.option("-g,--group", "GROUP", "Remove only this group.", group_);
    syntax.option("-c,--consumer", "CONSUMER", "Remove only this consumer of that group.",
                  consumer_);
    confirmation_.declare(syntax);
  }

  int run(const Context& context) override {
    if (consumer_ && !group_) throw UsageError("--consumer needs --group");
    if (!group_) {
      remove_streams(context);
      return exit_done;
    }
    if (names_.size() != 1) throw UsageError("--group goes with one stream");
    const Stream stream = open_to_change(names_.front(), context.location);
    const shmstream::Group group = existing_group(stream, *group_);
    Json outcome = Json().set("stream", stream.name()).set("group", group.name());
    const std::string sentence =
        consumer_ ? remove_consumer(group, *consumer_, outcome) : remove_group(stream, group);
    stream.sync();
    report_outcome(context.json, outcome.set("removed", true), sentence);
    return exit_done;
  }

 private:
  void remove_streams(const Context& context) const {
    const std::vector<std::string> names = named_or_all(names_, context.location);
    if (!confirmation_.forced()) {
      std::vector<std::string> described;
      for (const StreamStatus& status : statuses_of(names, context.location)) {
        const std::string content =
            status.failure ? "unreadable" : format_entries(status.info.length);
        described.push_back(fmt::format("'{}' ({})", status.info.name, content));
      }
      confirmation_.require(fmt::format("remove {} for good", fmt::join(described, ", ")));
    }
    for (const std::string& name : names) {
      Stream::remove(name, context.location);
      report_outcome(context.json, Json().set("stream", name).set("removed", true),
                     fmt::format("Removed '{}'.", name));
    }
  }

  [[nodiscard]] std::string remove_group(const Stream& stream,
                                         const shmstream::Group& group) const {
    const shmstream::GroupInfo info = group.info();
    confirmation_.require(fmt::format("remove group '{}', which has {} unread and {} pending",
                                      info.name, format_entries(info.lag),
                                      format_count(info.pending)));
    stream.destroy_group(info.name);
    return fmt::format("Removed group '{}'.", info.name);
  }

  static std::string remove_consumer(const shmstream::Group& group, const std::string& name,
                                     Json& outcome) {
    const auto consumers = group.consumers();
    if (std::ranges::find(consumers, name, &shmstream::ConsumerInfo::name) == consumers.end()) {
      throw shmstream::Error(shmstream::Errc::not_found,
                             fmt::format("group '{}' has no consumer '{}'", group.name(), name));
    }
    const std::uint64_t released = group.remove_consumer(name);
    outcome.set("consumer", name).set("released", released);
    return fmt::format("Removed consumer '{}'; {} went back to the group.", name,
                       format_entries(released));
  }

  std::vector<std::string> names_;
  std::optional<std::string> group_;
  std::optional<std::string> consumer_;
  Confirmation confirmation_;
};

}  // namespace

std::unique_ptr<Verb> make_rm_verb() { return std::make_unique<RmVerb>(); }

}  // namespace shmctl
