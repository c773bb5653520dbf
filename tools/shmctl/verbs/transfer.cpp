#include "tools/transfer/transfer.h"

#include <fmt/core.h>
#include <unistd.h>

#include "tools/io/stop.h"
#include "tools/shmctl/outcome.h"
#include "tools/shmctl/stream_options.h"
#include "tools/shmctl/streams.h"
#include "tools/shmctl/verbs/verbs.h"
#include "tools/text/units.h"
#include "tools/text/usage_error.h"

namespace shmctl {
namespace {

void report_transfer(bool json, std::string_view done, const std::string& stream,
                     const Transferred& moved) {
  std::string sentence = fmt::format("{} {}", done, format_entries(moved.entries));
  if (moved.skipped != 0) {
    sentence += fmt::format("; there already: {}", format_count(moved.skipped));
  }
  if (moved.groups != 0) {
    sentence += fmt::format("; groups: {}; pending: {}", format_count(moved.groups),
                            format_count(moved.pending));
  }
  report_outcome(json,
                 Json()
                     .set("stream", stream)
                     .set("entries", moved.entries)
                     .set("skipped", moved.skipped)
                     .set("groups", moved.groups)
                     .set("pending", moved.pending),
                 sentence + '.');
}

class ExportVerb final : public Verb {
 public:
  void declare(Syntax& syntax) override {
    syntax.description =
        "Write a stream's entries as JSON Lines, with their IDs, field order, repeated names and "
        "binary values. It is safe while the stream is in use.";
    syntax.examples = {{"A backup that restores whole", "shmctl export jobs jobs.jsonl --groups"},
                       {"The last hour's entries", "shmctl export jobs --from 1h"}};
    syntax.argument("NAME", "The stream.", name_);
    syntax
        .argument("FILE", "It appears only once it is complete. Default: standard output.",
                  options_.output)
        .required = false;
    syntax.flag("--groups", "A whole backup: settings, groups, consumers and pending entries too.",
                options_.groups);
    syntax.option("--from", "START", "Start at this ID, time or time ago.", options_.first,
                  parse_first_id);
    syntax.option("--to", "END", "End with this one.", options_.last, parse_last_id);
    syntax.flag("-f,--force", "Replace a file that exists.", options_.force);
  }

  int run(const Context& context) override {
    catch_stop_signals();
    const auto stream = open_to_look(name_, context.location);
    // Standard output may be the export itself.
    report_transfer(context.json && options_.output != "-", "Exported", name_,
                    export_stream(stream, options_));
    return exit_done;
  }

 private:
  std::string name_;
  ExportOptions options_;
};

class ImportVerb final : public Verb {
 public:
  void declare(Syntax& syntax) override {
    syntax.description =
        "Append the entries of an export, restore a backup, or append a plain JSON Lines file of "
        "flat objects. A bad line is named by its number; mend it and go on with --resume.";
    syntax.examples = {{"Restore a backup under a new name", "shmctl import restored jobs.jsonl"},
                       {"Go on after a failure", "shmctl import restored jobs.jsonl --resume"}};
    syntax.argument("NAME", "The stream.", options_.stream);
    syntax.argument("FILE", "Default: standard input.", options_.input).required = false;
    syntax.flag("--resume", "Pass over what an earlier import of this file appended.",
                options_.resume);
    syntax.option("--from-line", "N", "Start at this line, whatever was imported before.",
                  options_.from_line, count_within<std::uint64_t>(1, UINT64_MAX));
    declare_append_timeout(syntax, options_.open);
    declare_stream_settings(syntax, options_.open);
    declare_process_options(syntax, options_.open);
  }

  int run(const Context& context) override {
    if (options_.input == "-" && isatty(STDIN_FILENO) != 0) {
      throw UsageError("FILE is missing: give it after the stream's name, or pipe it in");
    }
    catch_stop_signals();
    options_.open.location = context.location;
    report_transfer(context.json, "Imported", options_.stream, import_stream(options_));
    return exit_done;
  }

 private:
  ImportOptions options_;
};

}  // namespace

std::unique_ptr<Verb> make_export_verb() { return std::make_unique<ExportVerb>(); }
std::unique_ptr<Verb> make_import_verb() { return std::make_unique<ImportVerb>(); }

}  // namespace shmctl
