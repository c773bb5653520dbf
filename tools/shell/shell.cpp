#include "tools/shell/shell.h"

#include <poll.h>

#include <cerrno>
#include <ctime>
#include <system_error>
#include <vector>

#include "tools/io/stop.h"

namespace shmctl::shell {
namespace {

using commands::Awaited;
using commands::Clock;
using commands::Wait;

Format choose_format(bool json, const Output& output) {
  if (json) return Format::json;
  return output.terminal() ? Format::terminal : Format::raw;
}

void sleep_on(const std::vector<shmstream::Watch>& watches,
              std::optional<Clock::time_point> until) {
  using namespace std::chrono_literals;
  std::vector<pollfd> watched{{stop_fd(), POLLIN, 0}};
  for (const shmstream::Watch& watch : watches) watched.push_back({watch.fd(), POLLIN, 0});
  const auto left = until ? std::max<Clock::duration>(*until - Clock::now(), 0s) : 0s;
  const timespec timeout{left / 1s, left % 1s / 1ns};
  if (ppoll(watched.data(), watched.size(), until ? &timeout : nullptr, nullptr) < 0 &&
      errno != EINTR) {
    throw std::system_error(errno, std::generic_category(), "ppoll");
  }
}

}  // namespace

Shell::Shell(const shmstream::Options& streams, bool json)
    : instance_(streams), format_(choose_format(json, output_)) {
  // As redis-cli does, so that records become objects.
  if (json) session_.reply().set_protocol(commands::Protocol::resp3);
}

bool Shell::run(Args args) {
  const std::uint64_t errors = session_.errors();
  session_.reply().buffer().clear();
  verbatim_ = commands::is(args[0], "info") && format_ != Format::json;
  session_.execute(args);
  finish_wait();
  if (session_.wait() == nullptr) return session_.errors() == errors;
  session_.reply().buffer().clear();  // It may hold half of an EXEC's reply.
  return false;
}

bool Shell::run_line(std::string_view line) {
  // Taken as a blank, it would make one command of several.
  const bool bare_cr =
      line.substr(0, line.find_last_not_of(" \t\r") + 1).find('\r') != std::string_view::npos;
  const auto words = bare_cr ? std::nullopt : splitter_.split(line);
  if (words && !words->empty()) return run(*words);
  verbatim_ = false;
  session_.reply().buffer().clear();
  if (words) return true;
  session_.reply().error(bare_cr
                             ? R"(ERR the lines end in a bare CR: convert them with `tr '\r' '\n'`)"
                             : "ERR Invalid argument(s): unbalanced quotes");
  return false;
}

void Shell::finish_wait() {
  if (session_.wait() != nullptr && session_.wait()->what != Wait::For::room) output_.flush();
  std::vector<shmstream::Watch> watches;
  std::vector<Awaited> watched;
  const auto is_watched = [&](const Wait& wait) {
    return std::ranges::equal(watched, wait.streams, [](const Awaited& was, const Awaited& now) {
      return was.stream ? !was.stream->gone() : !now.stream;
    });
  };
  while (session_.wait() != nullptr && !stop_requested()) {
    const Wait& wait = *session_.wait();
    if (is_watched(wait)) {
      sleep_on(watches, wait.next_retry());
    } else {
      watched = wait.streams;
      watches.clear();
      for (const Awaited& awaited : watched) {
        if (awaited.stream) watches.push_back(awaited.stream->watch());
      }
    }
    for (shmstream::Watch& watch : watches) watch.arm();
    session_.resume();
  }
}

std::string_view Shell::error() {
  const std::string_view reply = session_.reply().buffer().view();
  return reply.starts_with('-') ? reply.substr(1, reply.size() - 3) : "";
}

void Shell::print() {
  const std::string_view reply = session_.reply().buffer().view();
  if (reply.empty()) return;
  Buffer& out = output_.buffer();
  render(reply, verbatim_ ? Format::raw : format_, out);
  if (verbatim_ && out.view().ends_with("\r\n\n")) out.truncate(out.size() - 1);
}

void Shell::commit() {
  instance_.keys.sync();
  output_.flush();
}

}  // namespace shmctl::shell
