#include <algorithm>

#include "tools/io/output.h"
#include "tools/shmctl/status/cells.h"
#include "tools/shmctl/status/status_json.h"
#include "tools/shmctl/verbs/verbs.h"
#include "tools/text/escape.h"
#include "tools/text/units.h"

namespace shmctl {
namespace {

Table stream_list(const std::vector<StreamStatus>& statuses) {
  using enum Table::Kind;
  Table table{{{"STREAM", name},
               {"STATE", text},
               {"STORAGE", text},
               {"LENGTH"},
               {"GROUPS"},
               {"LAG"},
               {"PENDING"},
               {"MEM"},
               {"DISK"}}};
  for (const StreamStatus& status : statuses) {
    const shmstream::StreamInfo& info = status.info;
    const std::string state{status.state()};
    if (status.failure) {
      table.add({info.name, state, "-", "-", "-", "-", "-", "-", "-"});
      continue;
    }
    std::uint64_t lag = 0;
    std::uint64_t pending = 0;
    for (const GroupStatus& group : status.groups) {
      lag = std::max(lag, group.info.lag);
      pending += group.info.pending;
    }
    table.add({info.name, state, std::string{to_string(info.storage)}, format_count(info.length),
               format_count(info.groups), format_count(lag), format_count(pending),
               memory_cell(info), disk_cell(info)});
  }
  return table;
}

class LsVerb final : public Verb {
 public:
  void declare(Syntax& syntax) override {
    syntax.description =
        "List all streams. LAG is that of the group furthest behind, PENDING the sum over all "
        "groups, and MEM the share of the log's memory in use.";
    syntax.examples = {{"As a table", "shmctl ls"}, {"For a script", "shmctl ls --json"}};
    syntax.flag("--names", "Print only the names, and open no stream.", names_only_);
  }

  int run(const Context& context) override {
    const std::vector<std::string> names = shmstream::Stream::list(context.location);
    if (names_only_ && context.json) {
      print(Json::array(names, [](const std::string& name) { return name; }).line());
    } else if (names_only_) {
      Output output;
      for (const std::string& name : names) {
        output.line(output.terminal() ? escaped_exactly(name) : name);
      }
      output.flush();
    } else if (context.json) {
      print(Json::array(statuses_of(names, context.location), status_json).line());
    } else if (names.empty()) {
      note("No streams in " + context.location.resolved().dir);
    } else {
      const std::vector<StreamStatus> statuses = statuses_of(names, context.location);
      print(stream_list(statuses).text());
      for (const StreamStatus& status : statuses) {
        if (status.failure) note(std::string{"shmctl: "} + status.failure->what());
      }
    }
    return exit_done;
  }

 private:
  bool names_only_ = false;
};

}  // namespace

std::unique_ptr<Verb> make_ls_verb() { return std::make_unique<LsVerb>(); }

}  // namespace shmctl
