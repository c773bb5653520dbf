#include "tools/shmctl/top/dashboard.h"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <chrono>
#include <cmath>

#include "tools/shmctl/status/cells.h"
#include "tools/text/escape.h"
#include "tools/text/units.h"

namespace shmctl {
namespace {

constexpr std::size_t narrowest_sparkline = 8;
constexpr std::size_t widest_sparkline = 40;
/// What the other columns of the group table need, with a name of a usual length.
constexpr std::size_t width_beside_sparkline = 72;
constexpr std::size_t most_findings_shown = 3;

std::string compact_cell(std::uint64_t count) { return format_compact(static_cast<double>(count)); }

}  // namespace

void RateHistory::add(std::uint64_t count, shmstream::Time time) {
  if (count_ && time > time_) {
    const double seconds = std::chrono::duration<double>{time - time_}.count();
    // A counter falls when a stream is made anew or a group is moved back.
    rates_.push_back(static_cast<double>(count - std::min(count, *count_)) / seconds);
    if (rates_.size() > widest_sparkline) rates_.pop_front();
  }
  count_ = count;
  time_ = time;
}

std::string RateHistory::latest() const {
  return rates_.empty() ? "-" : format_compact(rates_.back());
}

std::string RateHistory::sparkline(std::size_t width) const {
  static constexpr std::array bars{"_", "▁", "▂", "▃", "▄", "▅", "▆", "▇"};
  const std::size_t shown = std::min(width, rates_.size());
  const auto first = rates_.end() - static_cast<std::ptrdiff_t>(shown);
  const double peak = shown == 0 ? 0 : *std::max_element(first, rates_.end());
  std::string line(width - shown, ' ');
  for (auto rate = first; rate != rates_.end(); ++rate) {
    const double height = *rate == 0 ? 0 : std::ceil(*rate / peak * (bars.size() - 1));
    line += bars.at(static_cast<std::size_t>(height));
  }
  return line;
}

void Dashboard::update(std::vector<StreamStatus> statuses) {
  statuses_ = std::move(statuses);
  findings_ = diagnose_streams(statuses_, location_);
  std::map<Key, RateHistory> kept;
  const auto record = [&](const Key& key, std::uint64_t count, shmstream::Time time) {
    kept.insert(rates_.extract(key));
    kept[key].add(count, time);
  };
  for (const StreamStatus& status : statuses_) {
    record({status.info.name, std::nullopt}, status.info.entries_added, status.taken);
    for (const GroupStatus& group : status.groups) {
      const shmstream::GroupInfo& info = group.info;
      const std::uint64_t delivered = info.entries_read - std::min(info.missed, info.entries_read);
      record({status.info.name, info.name}, delivered, status.taken);
    }
  }
  rates_ = std::move(kept);
}

Table Dashboard::stream_table(std::size_t spark_width) const {
  using enum Table::Kind;
  Table table{{{"STREAM", name},
               {" IN/S"},
               {"", text},
               {"LENGTH"},
               {" MEM"},
               {"DISK"},
               {"UNSYNCED"},
               {"STATE", text}}};
  for (const StreamStatus& status : statuses_) {
    const shmstream::StreamInfo& info = status.info;
    const RateHistory& rate = rates_.at({info.name, std::nullopt});
    table.add({info.name, rate.latest(), rate.sparkline(spark_width), compact_cell(info.length),
               memory_cell(info), disk_cell(info),
               info.durability ? compact_cell(info.durability->behind) : "-",
               std::string{status.state()}});
  }
  return table;
}

Table Dashboard::group_table(std::size_t spark_width) const {
  using enum Table::Kind;
  Table table{{{"GROUP", name},
               {"OUT/S"},
               {"", text},
               {"  LAG"},
               {"PENDING"},
               {"OLDEST"},
               {"REDELIV"},
               {"MISSED"}}};
  for (const StreamStatus& status : statuses_) {
    for (const GroupStatus& group : status.groups) {
      const shmstream::GroupInfo& info = group.info;
      const RateHistory& rate = rates_.at({status.info.name, info.name});
      table.add({group_cell(status, group, true), rate.latest(), rate.sparkline(spark_width),
                 compact_cell(info.lag), compact_cell(info.pending), oldest_pending_cell(info),
                 compact_cell(info.redelivered), compact_cell(info.missed)});
    }
  }
  return table;
}

std::vector<StyledLine> Dashboard::lines(std::size_t width) const {
  using Style = StyledLine::Style;
  std::vector<StyledLine> lines;
  const auto add = [&](std::string_view text, Style style) {
    lines.push_back({clipped(escaped(text), width), style});
  };

  for (std::size_t i = 0; i < std::min(findings_.size(), most_findings_shown); ++i) {
    const Finding& finding = findings_[i];
    add(fmt::format("{}: {}", finding.stream, finding.cause),
        finding.level == Finding::Level::problem ? Style::problem : Style::warning);
  }
  if (!findings_.empty()) {
    add(fmt::format("Findings: {}. `shmctl doctor` says how to mend them.", findings_.size()),
        Style::plain);
  }
  if (statuses_.empty()) add("No streams.", Style::plain);

  const std::size_t spare = width - std::min(width, width_beside_sparkline);
  const std::size_t spark_width = std::clamp(spare / 2, narrowest_sparkline, widest_sparkline);
  for (const Table& table : {stream_table(spark_width), group_table(spark_width),
                             consumer_table(statuses_, true), process_table(statuses_, true)}) {
    if (table.empty()) continue;
    if (!lines.empty()) add("", Style::plain);
    Style style = Style::heading;
    for (const std::string& line : table.lines(width)) {
      add(line, std::exchange(style, Style::plain));
    }
  }
  return lines;
}

}  // namespace shmctl
