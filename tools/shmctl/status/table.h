#pragma once

#include <cstddef>
#include <cstdint>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

namespace shmctl {

/// Aligned columns of text. It escapes its cells.
class Table {
 public:
  enum class Kind : std::uint8_t {
    text,
    number,  ///< Aligned right.
    name,    ///< Abridged where the table would be too wide.
  };
  struct Column {
    std::string_view heading;
    Kind kind = Kind::number;
  };

  explicit Table(std::vector<Column> columns);

  /// One cell for each column.
  void add(std::vector<std::string> cells);
  [[nodiscard]] bool empty() const { return rows_.size() == 1; }

  /// The headings, then the rows.
  [[nodiscard]] std::vector<std::string> lines(std::size_t width) const;
  /// The same for standard output, where only a terminal limits the width.
  [[nodiscard]] std::string text() const;

 private:
  [[nodiscard]] std::vector<std::size_t> widths_within(std::size_t width) const;

  std::vector<Column> columns_;
  std::vector<std::vector<std::string>> rows_;
};

/// A line for each label, with the values aligned and escaped.
std::string labelled_lines(const std::vector<std::pair<std::string_view, std::string>>& items);

}  // namespace shmctl
