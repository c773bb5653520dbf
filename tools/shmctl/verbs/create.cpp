#include <fmt/core.h>
#include <shmstream/stream.h>

#include "tools/shmctl/outcome.h"
#include "tools/shmctl/status/status_json.h"
#include "tools/shmctl/stream_options.h"
#include "tools/shmctl/verbs/verbs.h"
#include "tools/text/units.h"

namespace shmctl {
namespace {

class CreateVerb final : public Verb {
 public:
  void declare(Syntax& syntax) override {
    syntax.description =
        "Create a stream. Other verbs create one on first use with the default settings; this is "
        "how to choose them beforehand. A stream that exists is an error.";
    syntax.examples = {{"A work queue that reuses the space of finished entries",
                        "shmctl create jobs --retain consumed --memory 64M"},
                       {"The last hour of telemetry, never written to disk",
                        "shmctl create cpu --storage memory --retain latest --max-age 1h"}};
    syntax.argument("NAME", "The stream.", name_);
    syntax.flag("--if-missing", "Accept a stream that exists with these settings.", if_missing_);
    declare_stream_settings(syntax, options_);
  }

  int run(const Context& context) override {
    options_.location = context.location;
    options_.create = if_missing_ ? shmstream::Create::if_missing : shmstream::Create::exclusive;
    const auto stream = shmstream::Stream::open(name_, options_);
    stream.sync();
    const StreamStatus status = status_of(stream, context.location);
    report_outcome(context.json, status_json(status),
                   fmt::format("Stream '{}': {} storage, retain {}, up to {} of memory.", name_,
                               to_string(status.info.storage), to_string(status.info.retain),
                               format_size(status.info.memory)));
    return exit_done;
  }

 private:
  std::string name_;
  bool if_missing_ = false;
  shmstream::Options options_;
};

}  // namespace

std::unique_ptr<Verb> make_create_verb() { return std::make_unique<CreateVerb>(); }

}  // namespace shmctl
