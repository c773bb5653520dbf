#include <fmt/core.h>
#include <shmstream/stream.h>
#include <unistd.h>

#include <stdexcept>

#include "tools/io/descriptors.h"
#include "tools/io/feeder.h"
#include "tools/io/line_reader.h"
#include "tools/io/output.h"
#include "tools/io/progress.h"
#include "tools/io/stop.h"
#include "tools/shmctl/outcome.h"
#include "tools/shmctl/stream_options.h"
#include "tools/shmctl/streams.h"
#include "tools/shmctl/verbs/verbs.h"
#include "tools/text/digits.h"
#include "tools/text/units.h"

namespace shmctl {
namespace {

using shmstream::Id;
using shmstream::Payload;
using shmstream::Stream;

class ProduceVerb final : public Verb {
 public:
  void declare(Syntax& syntax) override {
    syntax.description =
        "Append one entry for each line of standard input, in the field `data`, creating the "
        "stream if it is missing. A line is appended as soon as it arrives, byte for byte without "
        "its newline. On a durable stream all of them are on disk when produce exits.";
    syntax.examples = {{"Append a hundred lines", "seq 100 | shmctl produce jobs"},
                       {"Print each ID once its entry is on disk",
                        "seq 3 | shmctl produce jobs --sync --print-ids"}};
    syntax.argument("NAME", "The stream.", name_);
    syntax.flag("--print-ids", "Print each entry's ID once it is appended.", print_ids_);
    syntax.flag("--sync", "Go on, and print an ID, only once the entry is on disk.", sync_);
    syntax.flag("--text", "Drop a byte order mark and carriage returns at line ends.", text_);
    declare_append_timeout(syntax, options_);
    declare_stream_settings(syntax, options_);
    declare_process_options(syntax, options_);
  }

  int run(const Context& context) override {
    catch_stop_signals();
    json_ = context.json;
    options_.location = context.location;
    Feeder feeder{name_, options_};
    if (sync_) require_durable(feeder.stream(), "--sync");
    try {
      copy_input(feeder);
    } catch (const std::exception& error) {
      // Also for a closed pipe, which leaves input unread.
      throw std::runtime_error(fmt::format("{} (lines appended: {})", error.what(), appended_));
    }
    flush_before_exit(feeder.stream(), options_);
    if (!print_ids_) {
      report_outcome(json_, Json().set("stream", name_).set("appended", appended_),
                     fmt::format("Appended {} to '{}'.", format_entries(appended_), name_));
    }
    return exit_done;
  }

 private:
  void copy_input(Feeder& feeder) {
    const Stream& stream = feeder.stream();
    LineOptions how{.max_line = stream.info().max_entry_size, .text = text_};
    if (sync_) how.read_size = wide_pipe_size;  // All that arrives during one sync shares the next.
    LineReader input{STDIN_FILENO, how};
    ProgressMeter meter{name_};
    const bool metered = !print_ids_ && isatty(STDIN_FILENO) == 0;
    std::vector<Payload> payloads;
    for (auto lines = input.read(); !lines.empty(); lines = input.read()) {
      if (appended_ == 0 && !text_) mention_windows_text(lines.front());
      payloads.assign(lines.begin(), lines.end());
      for (std::span<const Payload> rest{payloads}; !rest.empty();) {
        if (print_ids_) ids_.resize(rest.size());
        const std::size_t count = feeder.append_some(rest, ids_);
        appended_ += count;
        rest = rest.subspan(count);
        confirm(stream, count);
      }
      if (metered) meter.update(appended_);
    }
    if (!input.drained()) throw std::runtime_error("stopped before the end of the input");
  }

  /// Does what --sync and --print-ids promise for the entries just appended.
  void confirm(const Stream& stream, std::size_t count) {
    if (sync_) stream.sync();
    if (!print_ids_) return;
    Buffer& out = output_.buffer();
    for (const Id id : std::span{ids_}.first(count)) {
      if (json_) out += R"({"id":")";
      append_id(out, id);
      out += json_ ? "\"}\n" : "\n";
    }
    output_.flush();
  }

  static void mention_windows_text(std::string_view first_line) {
    const bool marked = first_line.starts_with(byte_order_mark);
    if (!marked && !first_line.ends_with('\r')) return;
    note(fmt::format("shmctl: the input has {}, which the entries keep; --text drops that",
                     marked ? "a byte order mark" : "CR LF line ends"));
  }

  std::string name_;
  bool print_ids_ = false;
  bool sync_ = false;
  bool text_ = false;
  bool json_ = false;
  shmstream::Options options_;

  Output output_;
  std::vector<Id> ids_;
  std::uint64_t appended_ = 0;
};

}  // namespace

std::unique_ptr<Verb> make_produce_verb() { return std::make_unique<ProduceVerb>(); }

}  // namespace shmctl
