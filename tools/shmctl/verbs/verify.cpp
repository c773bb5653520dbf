#include <fmt/core.h>
#include <shmstream/error.h>
#include <shmstream/stream.h>

#include "tools/io/output.h"
#include "tools/io/progress.h"
#include "tools/shmctl/cli/confirm.h"
#include "tools/shmctl/streams.h"
#include "tools/shmctl/verbs/verbs.h"
#include "tools/text/escape.h"
#include "tools/text/json.h"
#include "tools/text/units.h"

namespace shmctl {
namespace {

using shmstream::Problem;
using shmstream::Report;

struct Verdict {
  std::string stream;
  Report report;
  std::vector<Problem> set_aside;
};

Report check_stream(const std::string& name, const shmstream::Location& location) {
  ProgressMeter meter{name};
  try {
    return open_to_look(name, location).verify([&meter](std::uint64_t done, std::uint64_t total) {
      meter.update(done, total);
    });
  } catch (const shmstream::Error& error) {
    Report report;
    report.problems.emplace_back().message = error.what();
    return report;
  }
}

Json problem_json(const Problem& problem) {
  return Json()
      .set("message", problem.message)
      .set("file", problem.file)
      .set("after", problem.after)
      .set("through", problem.through)
      .set("entries", problem.entries);
}

Json verdict_json(const Verdict& verdict) {
  return Json()
      .set("stream", verdict.stream)
      .set("ok", verdict.report.problems.empty())
      .set("entries_checked", verdict.report.entries_checked)
      .set("problems", Json::array(verdict.report.problems, problem_json))
      .set("set_aside", Json::array(verdict.set_aside, problem_json));
}

std::string problem_text(std::string_view label, const Problem& problem) {
  std::string text = fmt::format("  {}: {}\n", label, escaped(problem.message));
  if (!problem.file.empty()) text += fmt::format("    file: {}\n", escaped(problem.file));
  if (problem.entries != 0) {
    text += fmt::format("    affects: {} after {} through {}\n", format_entries(problem.entries),
                        problem.after.str(), problem.through.str());
  }
  return text;
}

std::string verdict_text(const Verdict& verdict) {
  std::string text = fmt::format("{}: {}, {} checked\n", escaped_exactly(verdict.stream),
                                 verdict.report.problems.empty() ? "ok" : "FAILED",
                                 format_entries(verdict.report.entries_checked));
  for (const Problem& problem : verdict.set_aside) text += problem_text("set aside", problem);
  for (const Problem& problem : verdict.report.problems) text += problem_text("problem", problem);
  return text;
}

class VerifyVerb final : public Verb {
 public:
  void declare(Syntax& syntax) override {
    syntax.description =
        "Check a stream's region, and read every entry in memory and on disk against its "
        "checksum. It is safe while the stream is in use. Damage is reported with its file and "
        "the IDs affected, and the exit status is then 1.";
    syntax.examples = {{"Check every stream", "shmctl verify"},
                       {"Let readers and groups pass the damage", "shmctl verify jobs --repair"}};
    syntax.argument("NAME", "The streams. Default: all.", names_);
    syntax.flag("--repair",
                "Keep a copy of each damaged file, as damaged-*, and mark the entries that cannot "
                "be read as deleted. It asks first.",
                repair_);
    confirmation_.declare(syntax);
  }

  int run(const Context& context) override {
    int status = exit_done;
    for (const std::string& name : named_or_all(names_, context.location)) {
      Verdict verdict{name, check_stream(name, context.location), {}};
      if (repair_ && !verdict.report.problems.empty()) repair(verdict, context);
      print(context.json ? verdict_json(verdict).line() : verdict_text(verdict));
      if (verdict.report.problems.empty()) continue;
      status = exit_failed;
      if (!repair_ && !verdict.report.problems.front().file.empty()) {
        note("To set the damage aside: " +
             command_for(context.location, "verify", name, "--repair"));
      }
    }
    return status;
  }

 private:
  void repair(Verdict& verdict, const Context& context) const {
    std::uint64_t lost = 0;
    for (const Problem& problem : verdict.report.problems) lost += problem.entries;
    confirmation_.require(fmt::format("set the damage in '{}' aside and mark {} as deleted",
                                      verdict.stream,
                                      lost == 0 ? "unreadable entries" : format_entries(lost)));
    verdict.set_aside =
        shmstream::Stream::repair(verdict.stream, {.location = context.location}).problems;
    verdict.report = check_stream(verdict.stream, context.location);
  }

  std::vector<std::string> names_;
  bool repair_ = false;
  Confirmation confirmation_;
};

}  // namespace

std::unique_ptr<Verb> make_verify_verb() { return std::make_unique<VerifyVerb>(); }

}  // namespace shmctl
