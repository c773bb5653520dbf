#include <fmt/format.h>

#include <algorithm>

#include "tools/io/output.h"
#include "tools/shmctl/status/diagnosis.h"
#include "tools/shmctl/streams.h"
#include "tools/shmctl/verbs/verbs.h"
#include "tools/text/escape.h"
#include "tools/text/json.h"
#include "tools/text/units.h"

namespace shmctl {
namespace {

Json finding_json(const Finding& finding) {
  const auto fix_json = [](const Fix& fix) {
    return Json().set("purpose", fix.purpose).set("command", Json::unless_empty(fix.command));
  };
  return Json()
      .set("level", to_string(finding.level))
      .set("check", finding.check)
      .set("stream", Json::unless_empty(finding.stream))
      .set("cause", finding.cause)
      .set("fixes", Json::array(finding.fixes, fix_json));
}

/// Wrapped only at a terminal, so that a script finds each sentence on one line.
std::string finding_paragraph(std::string_view first_margin, std::string_view text) {
  constexpr std::size_t margin = 2;
  return fmt::format("{}{}\n", first_margin,
                     fmt::join(wrapped(escaped(text), output_width() - margin), "\n  "));
}

std::string finding_text(const Finding& finding) {
  const std::string subject = finding.stream.empty() ? "" : fmt::format("'{}': ", finding.stream);
  std::string text = finding_paragraph(
      "", fmt::format("{}: {}{}", to_string(finding.level), subject, finding.cause));
  for (const Fix& fix : finding.fixes) {
    text += finding_paragraph("  ", fix.purpose + (fix.command.empty() ? "." : ":"));
    if (!fix.command.empty()) text += fmt::format("    {}\n", fix.command);
  }
  return text + '\n';
}

class DoctorVerb final : public Verb {
 public:
  void declare(Syntax& syntax) override {
    syntax.description =
        "Look for what stops a pipeline or puts data at risk, and print each cause with the "
        "commands that mend it. It changes nothing. The exit status is 1 if there is a problem, "
        "and 0 if there are only warnings and notes.";
    syntax.examples = {{"Check this host and every stream", "shmctl doctor"}};
    syntax.argument("NAME", "The streams. Default: all.", names_);
  }

  int run(const Context& context) override {
    std::vector<StreamStatus> statuses;
    std::vector<Finding> unlisted;
    try {
      statuses = statuses_of(named_or_all(names_, context.location), context.location);
    } catch (const shmstream::Error& error) {
      if (error.code() == shmstream::Errc::not_found) throw;
      unlisted.push_back({Finding::Level::problem, "unreadable", "", error.what()});
    }
    std::vector<Finding> findings = diagnose_host(statuses, context.location);
    for (const auto& more : {unlisted, diagnose_streams(statuses, context.location)}) {
      findings.insert(findings.end(), more.begin(), more.end());
    }
    std::ranges::stable_sort(findings, {}, &Finding::level);
    const auto problems = std::ranges::count(findings, Finding::Level::problem, &Finding::level);
    const auto warnings = std::ranges::count(findings, Finding::Level::warning, &Finding::level);

    if (context.json) {
      print(Json()
                .set("ok", problems == 0)
                .set("streams_checked", statuses.size())
                .set("findings", Json::array(findings, finding_json))
                .line());
    } else {
      std::string text;
      for (const Finding& finding : findings) text += finding_text(finding);
      print(text + fmt::format("Streams checked: {}. Problems: {}. Warnings: {}.\n",
                               format_count(statuses.size()), problems, warnings));
    }
    return problems == 0 ? exit_done : exit_failed;
  }

 private:
  std::vector<std::string> names_;
};

}  // namespace

std::unique_ptr<Verb> make_doctor_verb() { return std::make_unique<DoctorVerb>(); }

}  // namespace shmctl
