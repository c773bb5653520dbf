#include <fmt/core.h>
#include <shmstream/error.h>
#include <shmstream/stream.h>
#include <sys/utsname.h>
#include <unistd.h>

#include <algorithm>
#include <chrono>
#include <optional>
#include <stdexcept>

#include "tools/io/output.h"
#include "tools/io/stop.h"
#include "tools/shmctl/child.h"
#include "tools/shmctl/entry_format.h"
#include "tools/shmctl/stream_options.h"
#include "tools/shmctl/streams.h"
#include "tools/shmctl/verbs/verbs.h"
#include "tools/text/units.h"
#include "tools/text/usage_error.h"

namespace shmctl {
namespace {

using shmstream::Batch;
using shmstream::Entry;
using shmstream::Group;
using shmstream::Id;
using shmstream::Millis;
using shmstream::Stream;
using shmstream::Timeout;

/// With the host's name, since processes in two containers can have one PID.
std::string default_consumer_name() {
  utsname system{};
  uname(&system);
  return fmt::format("{}-{}", static_cast<const char*>(system.nodename), getpid());
}

class ConsumeVerb final : public Verb {
 public:
  void declare(Syntax& syntax) override {
    syntax.description =
        "Join a group, creating the stream and the group if they are missing. Each entry goes to "
        "one member. consume prints it as tail does, flushes, and then acknowledges it. Entries "
        "that a member holds when it dies go to the others.";
    syntax.examples = {{"Print this member's share, until nothing has come for a second",
                        "shmctl consume jobs --group workers --consumer w1 --idle-exit 1s"},
                       {"Run a command for each entry, and give up on one that fails three times",
                        "shmctl consume jobs --group mail --exec ./send --max-deliveries 3"}};
    syntax.argument("NAME", "The stream.", name_);
    syntax.option("-g,--group", "GROUP", "The group.", group_name_).required = true;
    syntax.option("-c,--consumer", "CONSUMER", "This member's name. Default: HOST-PID.",
                  consumer_name_);
    syntax.option("--count", "N", "Exit after N deliveries.", left_, parse_count);
    syntax.option("--idle-exit", "DURATION", "Exit once nothing has come for this long.",
                  idle_exit_, parse_duration);
    syntax.option("--exec", "COMMAND",
                  "Run this with /bin/sh for each entry, which is its standard input. Exit status "
                  "0 acknowledges the entry, and any other hands it back. $SHMSTREAM_ID and "
                  "$SHMSTREAM_DELIVERIES describe it.",
                  command_);
    syntax.option("--retry-delay", "DURATION",
                  "How long a failed entry waits to come again. Default: 1s.", retry_delay_,
                  parse_duration);
    syntax.option("--batch", "N", "The most entries to print at a time. Default: 1024.",
                  batch_size_, count_within<std::uint64_t>(1, 1'000'000));
    syntax.flag("--no-ack", "Count entries as done once delivered.", consumer_options_.no_ack);
    syntax.flag("--print-ids", "In a pipe, put the ID and a tab before a bare line.", format_.ids);
    declare_waiting(syntax, consumer_options_.wait, consumer_options_.durable_only);
    syntax.section("Settings of the group");
    syntax.option("--from", "START",
                  "Where a new group starts: 0 (the default), an ID, a time, a time ago or `end`.",
                  from_, parse_from);
    declare_group_settings(syntax, change_);
    declare_stream_settings(syntax, options_);
    declare_process_options(syntax, options_);
  }

  int run(const Context& context) override {
    if (command_ && command_->empty()) throw UsageError("--exec: the command is empty");
    if (command_ && consumer_options_.no_ack) throw UsageError("give --exec or --no-ack, not both");
    catch_stop_signals();
    format_.json = context.json;
    format_.deliveries = true;
    format_.terminal = !command_ && output_.terminal();
    // Whatever else this member held would wait for the command while others stood idle.
    if (command_) batch_size_ = 1;

    options_.location = context.location;
    const Stream stream = Stream::open(name_, options_);
    if (consumer_options_.durable_only) require_durable(stream, "--durable-only");
    try {
      serve(join(stream));
    } catch (const OutputClosed&) {
      // The batch went back to the group. The acks before it must still reach the disk.
    }
    flush_before_exit(stream, options_);
    return exit_done;
  }

 private:
  using Clock = std::chrono::steady_clock;

  [[nodiscard]] Group join(const Stream& stream) const {
    try {
      if (!stream.find_group(group_name_)) stream.create_group(group_name_, from_);
    } catch (const shmstream::Error& error) {
      if (error.code() != shmstream::Errc::exists) throw;
    }
    Group group = existing_group(stream, group_name_);
    if (change_.redeliver_after || change_.max_deliveries) group.configure(change_);
    return group;
  }

  void serve(const Group& group) {
    consumer_options_.on_gap = shmstream::OnGap::report;
    auto consumer =
        group.consumer(consumer_name_.value_or(default_consumer_name()), consumer_options_);
    busy_until_ = Clock::now();
    while (left_ != 0 && !stop_requested()) {
      const Timeout patience = until_idle_exit();
      Batch batch = consumer.read(std::min(left_, batch_size_),
                                  std::min<Timeout>(patience, stop_poll_interval));
      if (!batch) {
        if (patience == Timeout::zero()) return;
        if (!command_) output_.check_open();
        continue;
      }
      note_gap(name_, batch.missed());
      left_ -= batch.size();
      if (command_ && !batch.empty() && !batch.front().deleted()) {
        execute(*command_, group, batch);
      } else {
        print_and_ack(group, batch);
      }
      busy_until_ = std::max(busy_until_, Clock::now());
    }
  }

  [[nodiscard]] Timeout until_idle_exit() const {
    if (!idle_exit_) return shmstream::forever;
    return std::max<Timeout>(*idle_exit_ - (Clock::now() - busy_until_), Timeout::zero());
  }

  void print_and_ack(const Group& group, Batch& batch) {
    for (const Entry& entry : batch) {
      if (entry.deleted()) {
        note(fmt::format("shmctl: entry {} was deleted while pending", entry.id().str()));
      } else {
        format_.append(output_.buffer(), entry);
      }
    }
    try {
      output_.flush();
    } catch (const std::exception&) {
      hand_back_uncounted(group, batch);
      throw;
    }
    if (!consumer_options_.no_ack) batch.ack();
  }

  void execute(const std::string& command, const Group& group, Batch& batch) {
    const Entry& entry = batch.front();
    Buffer input;
    format_.append(input, entry);
    const ChildExit ended = run_shell(command, input.view(),
                                      {"SHMSTREAM_ID=" + entry.id().str(),
                                       fmt::format("SHMSTREAM_DELIVERIES={}", entry.deliveries())});
    if (ended.succeeded()) {
      batch.ack();
    } else if (ended.not_started()) {
      // Going on would turn the whole stream into dead letters for a typing mistake.
      hand_back_uncounted(group, batch);
      throw std::runtime_error(fmt::format("the command could not be started ({}); {} went back",
                                           ended.describe(), entry.id().str()));
    } else if (stop_requested()) {
      hand_back_uncounted(group, batch);
    } else {
      note(fmt::format("shmctl: delivery {} of {} failed with {}", entry.deliveries(),
                       entry.id().str(), ended.describe()));
      batch.nack(retry_delay_);
      // The engine rounds the delay up to a whole millisecond of another clock.
      busy_until_ = Clock::now() + retry_delay_ + Millis{2};
    }
  }

  /// For a failure that is not the entries' fault, and must not bring them nearer to dead letters.
  static void hand_back_uncounted(const Group& group, const Batch& batch) {
    std::vector<Id> ids;
    for (const Entry& entry : batch) ids.push_back(entry.id());
    group.nack(ids, {.mode = shmstream::NackMode::silent});
  }

  std::string name_;
  std::string group_name_;
  std::optional<std::string> consumer_name_;
  std::uint64_t left_ = shmstream::unlimited;
  std::uint64_t batch_size_ = 1024;
  std::optional<Millis> idle_exit_;
  std::optional<std::string> command_;
  Millis retry_delay_{1000};
  shmstream::From from_ = shmstream::From::start();
  shmstream::GroupChange change_;
  shmstream::ConsumerOptions consumer_options_;
  shmstream::Options options_;

  EntryFormat format_;
  Output output_;
  /// The last delivery, or when the last retry is due. Idle time counts from here.
  Clock::time_point busy_until_;
};

}  // namespace

std::unique_ptr<Verb> make_consume_verb() { return std::make_unique<ConsumeVerb>(); }

}  // namespace shmctl
