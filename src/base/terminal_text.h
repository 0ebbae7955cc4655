#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

// Text from files, made fit to show on a terminal.
namespace lakesift {

// Writes control characters, direction overrides and invalid UTF-8 as escapes such as \n and \x1B.
std::string Printable(std::string_view text);

// The same, but line breaks stay.
std::string PrintableLines(std::string_view text);

// The cells that printable text takes up.
size_t DisplayWidth(std::string_view text);

// Printable text cut to `width` cells, ending in an ellipsis if anything was cut.
std::string Shortened(std::string_view text, size_t width);

// The first `most` items with commas between them, and then a count of the rest.
std::string Listed(std::vector<std::string> items, size_t most = 50);

// Lines of cells in aligned columns.
class TextTable {
 public:
  // One letter a column: 'l' aligns it left and 'r' right.
  explicit TextTable(std::string alignments)
      : alignments_(std::move(alignments)), widths_(alignments_.size()) {}

  // Makes the cells printable, and widens the columns to hold them.
  void AddRow(std::vector<std::string> cells);
  // A line under each column.
  void AddRule() { rows_.emplace_back(); }

  const std::vector<size_t>& widths() const { return widths_; }
  // Longer cells of the column are cut, whenever they were added.
  void LimitWidth(size_t column, size_t width);

  // The rows added since the last call.
  std::string Flush(std::string_view indent = "");

 private:
  std::string alignments_;
  std::vector<size_t> widths_;
  std::vector<size_t> limits_ = std::vector<size_t>(widths_.size(), SIZE_MAX);
  std::vector<std::vector<std::string>> rows_;
};

}  // namespace lakesift
