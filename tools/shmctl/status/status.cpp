#include "tools/shmctl/status/status.h"

#include <fmt/core.h>
#include <sys/stat.h>
#include <sys/sysmacros.h>

#include <algorithm>
#include <fstream>

#include "tools/text/units.h"

namespace shmctl {
namespace {

using shmstream::Errc;
using shmstream::Location;
using shmstream::Stream;

/// By device and inode: the creator mapped the file before it had a name.
bool maps_region(std::uint32_t pid, const std::string& region) {
  struct stat file {};
  if (stat(region.c_str(), &file) != 0) return false;
  const std::string identity =
      fmt::format(" {:02x}:{:02x} {} ", major(file.st_dev), minor(file.st_dev), file.st_ino);
  std::ifstream maps{fmt::format("/proc/{}/maps", pid)};
  for (std::string line; std::getline(maps, line);) {
    if (line.find(identity) != std::string::npos) return true;
  }
  return false;
}

ProcessStatus inspect_process(const shmstream::ProcessInfo& info, const std::string& region) {
  ProcessStatus process{info, "", false};
  if (!maps_region(info.pid, region)) return process;
  // "PID (COMMAND) STATE ...", where the command may hold anything.
  std::string stat;
  std::getline(std::ifstream{fmt::format("/proc/{}/stat", info.pid)}, stat, '\0');
  const std::size_t open = stat.find('(');
  const std::size_t close = stat.rfind(") ");
  if (close == std::string::npos || open > close) return process;
  process.command = stat.substr(open + 1, close - open - 1);
  process.stopped = stat[close + 2] == 'T' || stat[close + 2] == 't';
  return process;
}

std::uint64_t count_dead_letters(const Stream& stream, const Location& location) {
  try {
    const auto dead =
        Stream::find(stream.dead_letter_name(), {.location = location, .checkpoint = false});
    return dead ? dead->length() : 0;
  } catch (const shmstream::Error&) {
    return 0;  // That stream's own status tells what is wrong with it.
  }
}

}  // namespace

std::string_view StreamStatus::state() const {
  if (failure) return "unreadable";
  if (info.durability && !info.durability->error.empty()) return "disk error";
  return info.full_because.empty() ? "ok" : "full";
}

bool StreamStatus::is_stopped(std::uint32_t pid) const {
  return std::ranges::any_of(processes, [pid](const ProcessStatus& process) {
    return process.info.pid == pid && process.stopped;
  });
}

std::string_view StreamStatus::state_of(const shmstream::ConsumerInfo& consumer) const {
  using Tie = shmstream::ConsumerInfo::Tie;
  if (consumer.tie == Tie::alive) return is_stopped(consumer.pid) ? "stopped" : "alive";
  return consumer.tie == Tie::dead ? "dead" : "detached";
}

StreamStatus status_of(const Stream& stream, const Location& location) {
  StreamStatus status;
  status.info = stream.info();
  status.taken = now();
  for (const shmstream::Group& group : stream.groups()) {
    try {
      status.groups.push_back({group.info(), group.consumers()});
    } catch (const shmstream::Error& error) {
      if (error.code() != Errc::no_group) throw;
    }
  }
  for (const shmstream::ProcessInfo& process : stream.processes()) {
    status.processes.push_back(inspect_process(process, status.info.path));
  }
  status.dead_letter_name = stream.dead_letter_name();
  status.dead_letters = count_dead_letters(stream, location);
  return status;
}

std::vector<StreamStatus> statuses_of(const std::vector<std::string>& names,
                                      const Location& location) {
  std::vector<StreamStatus> statuses;
  for (const std::string& name : names.empty() ? Stream::list(location) : names) {
    try {
      const auto stream = Stream::find(name, {.location = location, .checkpoint = false});
      if (stream) statuses.push_back(status_of(*stream, location));
    } catch (const shmstream::Error& error) {
      if (error.code() == Errc::gone) continue;
      StreamStatus& status = statuses.emplace_back();
      status.info.name = name;
      status.failure = error;
    }
  }
  return statuses;
}

}  // namespace shmctl
