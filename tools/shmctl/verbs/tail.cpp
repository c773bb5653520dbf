#include <shmstream/error.h>
#include <shmstream/stream.h>

#include <algorithm>
#include <optional>

#include "tools/io/output.h"
#include "tools/io/stop.h"
#include "tools/shmctl/entry_format.h"
#include "tools/shmctl/stream_options.h"
#include "tools/shmctl/streams.h"
#include "tools/shmctl/verbs/verbs.h"
#include "tools/text/units.h"
#include "tools/text/usage_error.h"

namespace shmctl {
namespace {

using shmstream::From;
using shmstream::Id;
using shmstream::Stream;

constexpr std::uint64_t tail_batch = 1024;
constexpr std::uint64_t tail_default_last = 10;

/// Where the last `count` entries up to `last` begin.
From start_of_last(const Stream& stream, Id last, std::uint64_t count) {
  while (count != 0) {
    const shmstream::Batch page =
        stream.reverse_range(last, Id::min(), std::min(count, tail_batch));
    if (page.empty()) break;
    count -= page.size();
    last = page.back().id().previous();
  }
  return From::after(last);
}

class TailVerb final : public Verb {
 public:
  void declare(Syntax& syntax) override {
    syntax.description =
        "Print a stream's entries, by default the last ten. It changes nothing and holds nothing "
        "back. At a terminal each entry comes with its ID, and control characters are escaped. In "
        "a pipe a `data` entry is its bare line, and any other entry a line of JSON.";
    syntax.examples = {
        {"Everything, as it was produced", "shmctl tail jobs --from 0"},
        {"The last five minutes, and then what arrives", "shmctl tail jobs --from 5m --follow"}};
    syntax.argument("NAME", "The stream.", name_);
    syntax.option("--from", "START",
                  "Start at 0, an ID, a time (2026-03-01T14:30), a time ago (5m) or `end`.", from_,
                  parse_from);
    syntax.option("--to", "END", "End with this ID, time or time ago.", to_, parse_last_id);
    syntax.option("-n,--last", "N", "Start with the last N entries.", last_, parse_count);
    syntax.option("--count", "N", "Exit after N entries.", left_, parse_count);
    syntax.flag("-f,--follow", "Wait for new entries.", follow_);
    syntax.flag("--print-ids", "In a pipe, put the ID and a tab before a bare line.", format_.ids);
    declare_waiting(syntax, options_.wait, options_.durable_only);
  }

  int run(const Context& context) override {
    if (from_ && last_) throw UsageError("give --from or --last, not both");
    catch_stop_signals();
    format_.json = context.json;
    format_.terminal = output_.terminal();

    const Stream stream = open_to_look(name_, context.location);
    if (options_.durable_only) require_durable(stream, "--durable-only");
    const Id present_end = std::min(to_, stream.top_id());
    if (!follow_) to_ = present_end;
    options_.from =
        from_ ? *from_ : start_of_last(stream, present_end, last_.value_or(tail_default_last));
    options_.on_gap = shmstream::OnGap::report;

    try {
      copy_entries(stream.reader(options_));
    } catch (const shmstream::Error&) {
      output_.flush();  // What came before the failure is good.
      throw;
    }
    output_.flush();
    return exit_done;
  }

 private:
  void copy_entries(shmstream::Reader reader) {
    while (left_ != 0 && !stop_requested()) {
      if (take(reader, {})) {
        output_.flush_if_large();
      } else if (follow_) {
        output_.flush();
        if (!take(reader, stop_poll_interval)) output_.check_open();
      } else {
        break;
      }
    }
  }

  /// Only copies, so that a slow reader of the output keeps no memory pinned.
  bool take(shmstream::Reader& reader, shmstream::Timeout timeout) {
    const shmstream::Batch batch = reader.read(std::min(left_, tail_batch), timeout);
    note_gap(name_, batch.missed());
    left_ -= batch.size();
    for (const shmstream::Entry& entry : batch) {
      if (entry.id() <= to_) format_.append(output_.buffer(), entry);
    }
    if (!batch.empty() && batch.back().id() >= to_) left_ = 0;
    return static_cast<bool>(batch);
  }

  std::string name_;
  std::optional<From> from_;
  Id to_ = Id::max();
  std::optional<std::uint64_t> last_;
  std::uint64_t left_ = shmstream::unlimited;
  bool follow_ = false;
  shmstream::ReaderOptions options_;
  EntryFormat format_;
  Output output_;
};

}  // namespace

std::unique_ptr<Verb> make_tail_verb() { return std::make_unique<TailVerb>(); }

}  // namespace shmctl
