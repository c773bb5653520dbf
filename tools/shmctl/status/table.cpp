#include "tools/shmctl/status/table.h"

#include <fmt/core.h>

#include <algorithm>
#include <numeric>

#include "tools/io/output.h"
#include "tools/text/escape.h"

namespace shmctl {
namespace {

constexpr std::size_t table_gap = 2;
constexpr std::size_t narrowest_name = 8;

}  // namespace

Table::Table(std::vector<Column> columns) : columns_(std::move(columns)), rows_(1) {
  for (const Column& column : columns_) rows_.front().emplace_back(column.heading);
}

void Table::add(std::vector<std::string> cells) {
  for (std::string& cell : cells) cell = cell.empty() ? R"("")" : escaped_exactly(cell);
  rows_.push_back(std::move(cells));
}

std::vector<std::size_t> Table::widths_within(std::size_t width) const {
  std::vector<std::size_t> widths(columns_.size());
  for (const auto& row : rows_) {
    for (std::size_t i = 0; i < widths.size(); ++i) {
      widths[i] = std::max(widths[i], display_width(row.at(i)));
    }
  }
  const std::size_t gaps = table_gap * (widths.size() - 1);
  for (auto total = std::accumulate(widths.begin(), widths.end(), gaps); total > width; --total) {
    std::size_t* widest = nullptr;
    for (std::size_t i = 0; i < widths.size(); ++i) {
      const std::size_t to_beat = widest == nullptr ? narrowest_name : *widest;
      if (columns_[i].kind == Kind::name && widths[i] > to_beat) widest = &widths[i];
    }
    if (widest == nullptr) break;
    --*widest;
  }
  return widths;
}

std::vector<std::string> Table::lines(std::size_t width) const {
  const std::vector<std::size_t> widths = widths_within(width);
  std::vector<std::string> lines;
  for (const auto& row : rows_) {
    std::string& line = lines.emplace_back();
    for (std::size_t i = 0; i < widths.size(); ++i) {
      const std::string cell = abridged(row[i], widths[i]);
      const std::string padding(widths[i] - display_width(cell), ' ');
      line += columns_[i].kind == Kind::number ? padding + cell : cell + padding;
      line.append(table_gap, ' ');
    }
    line.erase(line.find_last_not_of(' ') + 1);
  }
  return lines;
}

std::string Table::text() const {
  std::string text;
  for (const std::string& line : lines(output_width())) text += line + '\n';
  return text;
}

std::string labelled_lines(const std::vector<std::pair<std::string_view, std::string>>& items) {
  std::size_t width = 0;
  for (const auto& item : items) width = std::max(width, item.first.size());
  std::string text;
  for (const auto& [label, value] : items) {
    text += fmt::format("{:<{}}{}\n", label, width + table_gap, escaped(value));
  }
  return text;
}

}  // namespace shmctl
