#include "tools/commands/session.h"

#include <fmt/core.h>

#include <utility>

namespace shmctl::commands {
namespace {

using shmstream::Errc;

/// Runs the command again if another process removed its stream or group under it: it then sees
/// them missing, as if the removal had come first.
void run_past_removals(const Command& command, Call& call) {
  constexpr int attempts = 8;
  const std::size_t start = call.reply.size();
  for (int attempt = 1;; ++attempt) {
    try {
      return command.run(call);
    } catch (const shmstream::Error& error) {
      const bool removed = error.code() == Errc::gone || error.code() == Errc::no_group;
      if (!removed || attempt == attempts) throw;
      call.reply.buffer().truncate(start);
    }
  }
}

}  // namespace

Session::Session(Instance& instance, bool trusted)
    : instance_(instance),
      client_{.id = ++instance.sessions_started, .trusted = trusted, .authenticated = trusted} {
  ++instance_.sessions;
}

Session::~Session() {
  --instance_.sessions;
  if (wait_) --instance_.sessions_waiting;
}

void Session::execute(Args args) {
  reply_start_ = reply_.size();
  const Command* command = admit(args);
  if (command == nullptr) return;
  run(*command, args, false);
  run_transaction();
  if (wait_) ++instance_.sessions_waiting;
}

void Session::resume() {
  if (!wait_) return;
  const bool timed_out = wait_->deadline && Clock::now() >= *wait_->deadline;
  if (!timed_out && !wait_->worth_retrying(instance_.keys)) return;

  const Wait before = *std::exchange(wait_, std::nullopt);
  --instance_.sessions_waiting;
  reply_start_ = reply_.size();
  run_saved(before.command, timed_out);
  if (wait_) {
    wait_->deadline = before.deadline;
    wait_->since = before.since;
  }
  run_transaction();
  if (wait_) ++instance_.sessions_waiting;
}

/// A pipeline mostly repeats one command on streams, which is then not looked up again.
const Command& Session::look_up(Args args) {
  if (last_ != nullptr && is(args[0], last_->name)) return *last_;
  const Command& command = resolve(args);
  if (command.touches_keys() && !command.is_subcommand()) last_ = &command;
  return command;
}

/// Returns the command if it is to run now. Otherwise it has been refused or queued, and answered.
const Command* Session::admit(Args args) {
  const Command* command = nullptr;
  try {
    command = &look_up(args);
    if (!command->accepts(args)) fail_arity(command->name);
    if (!client_.authenticated && (command->flags & Command::before_auth) == 0) {
      fail("NOAUTH Authentication required.");
    }
    if (!client_.transaction || (command->flags & Command::unqueued) != 0) return command;
    enqueue(*client_.transaction, args);
    reply_.status("QUEUED");
  } catch (const CommandError& error) {
    if (command != nullptr) ++statistics(*command).rejected;
    if (client_.transaction) *client_.transaction = {.commands = {}, .spoiled = true};
    report(error.what());
  }
  return nullptr;
}

void Session::enqueue(Transaction& transaction, Args args) const {
  if (transaction.spoiled) return;
  for (const std::string_view word : args) transaction.bytes += sizeof(std::string) + word.size();
  if (transaction.bytes > instance_.max_request) {
    fail(fmt::format("ERR the commands of this MULTI pass the limit of {} bytes",
                     instance_.max_request));
  }
  transaction.commands.emplace_back(args.begin(), args.end());
}

void Session::run(const Command& command, Args args, bool timed_out) {
  // Reading the clock twice costs as much as an append, so only some calls are timed.
  constexpr std::uint64_t timed_every = 16;
  CommandStatistics& counted = statistics(command);
  const bool timed = counted.calls % timed_every == 0;
  const auto started = timed ? Clock::now() : Clock::time_point{};
  const std::size_t start = reply_.size();
  const auto failed = [&](std::string_view error) {
    reply_.buffer().truncate(start);
    report(error);
    ++counted.failed;
  };
  try {
    Call call{args, reply_, client_, instance_, reply_start_, timed_out, wait_};
    run_past_removals(command, call);
  } catch (const CommandError& error) {
    failed(error.what());
  } catch (const shmstream::Error& error) {
    failed(fmt::format("{} {}", error.code() == Errc::full ? "OOM" : "ERR", error.what()));
  }
  if (wait_) return;
  ++counted.calls;
  if (timed) {
    ++counted.timed_calls;
    counted.time += Clock::now() - started;
  }
}

void Session::run_saved(const std::vector<std::string>& words, bool timed_out) {
  const std::vector<std::string_view> args{words.begin(), words.end()};
  run(resolve(args), args, timed_out);
}

/// Goes on with an EXEC, up to its end or to an append that must wait for room.
void Session::run_transaction() {
  auto& transaction = client_.transaction;
  while (transaction && transaction->running && !wait_) {
    if (transaction->commands.empty()) return transaction.reset();
    const auto words = std::move(transaction->commands.front());
    transaction->commands.pop_front();
    run_saved(words, false);
  }
}

void Session::report(std::string_view error) {
  reply_.error(error);
  ++errors_;
  ++instance_.statistics.errors[std::string{error.substr(0, error.find(' '))}];
}

CommandStatistics& Session::statistics(const Command& command) const {
  return instance_.statistics.commands[&command - table().data()];
}

}  // namespace shmctl::commands
