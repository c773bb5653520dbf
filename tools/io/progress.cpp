#include "tools/io/progress.h"

#include <fmt/core.h>
#include <unistd.h>

#include <algorithm>
#include <cstdio>

#include "tools/io/output.h"
#include "tools/text/escape.h"
#include "tools/text/units.h"

namespace shmctl {
namespace {

constexpr std::chrono::milliseconds meter_interval{150};
constexpr std::size_t meter_label_width = 24;
constexpr std::size_t meter_bar_width = 16;

void rewrite_meter_line(const std::string& text) {
  static_cast<void>(std::fputs(("\r" + text + "\x1b[K").c_str(), stderr));
}

}  // namespace

ProgressMeter::ProgressMeter(std::string_view label, Unit unit)
    : label_(clipped(escaped(label), meter_label_width)),
      unit_(unit),
      terminal_(isatty(STDERR_FILENO) != 0) {}

void ProgressMeter::update(std::uint64_t done, std::uint64_t total) {
  if (!terminal_) return;
  const auto time = Clock::now();
  if (time - drawn_ < meter_interval) return;
  drawn_ = time;

  const double seconds = std::chrono::duration<double>(time - started_).count();
  const auto finished = static_cast<double>(done);
  std::string text = label_;
  if (total != 0) {
    const double share = std::min(1.0, finished / static_cast<double>(total));
    const std::string bar(static_cast<std::size_t>(share * meter_bar_width), '#');
    text += fmt::format(" [{:-<{}}] {:3.0f}%", bar, meter_bar_width, 100 * share);
  }
  text += fmt::format("  {}, {}/s", amount(finished), amount(finished / seconds));
  rewrite_meter_line(clipped(text, terminal_size(STDERR_FILENO).columns - 1));
  shown_ = true;
}

void ProgressMeter::clear() {
  if (shown_) rewrite_meter_line("");
  shown_ = false;
}

std::string ProgressMeter::amount(double value) const {
  return unit_ == Unit::bytes ? format_size(static_cast<std::uint64_t>(value))
                              : format_compact(value);
}

}  // namespace shmctl
