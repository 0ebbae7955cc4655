#include "base/terminal_text.h"

#include "base/text.h"

#include <fmt/core.h>
#include <utf8proc.h>

#include <algorithm>

#include "base/buffer.h"

namespace lakesift {
namespace {

struct Character {
  int32_t code;  // Negative for an invalid byte.
  std::string_view bytes;
};

Character TakeCharacter(std::string_view& text) {
  int32_t code = -1;
  const utf8proc_ssize_t size =
      utf8proc_iterate(AsBytes(text).data(), static_cast<utf8proc_ssize_t>(text.size()), &code);
  const Character character{size > 0 ? code : -1,
                            text.substr(0, std::max<utf8proc_ssize_t>(size, 1))};
  text.remove_prefix(character.bytes.size());
  return character;
}

std::string Escape(std::string_view text, bool keep_lines) {
  std::string out;
  while (!text.empty()) {
    const auto [code, bytes] = TakeCharacter(text);
    const bool steers_layout =
        (code >= 0x2028 && code <= 0x202E) || (code >= 0x2066 && code <= 0x2069);
    if (code == '\n') {
      out += keep_lines ? "\n" : "\\n";
    } else if (code == '\t' || code == '\r') {
      out += code == '\t' ? "\\t" : "\\r";
    } else if (code < ' ' || code == 0x7F) {
      out += fmt::format("\\x{:02X}", static_cast<uint8_t>(bytes[0]));
    } else if ((code >= 0x80 && code < 0xA0) || steers_layout) {
      out += fmt::format("\\u{:04X}", code);
    } else {
      out += bytes;
    }
  }
  return out;
}

}  // namespace

std::string Printable(std::string_view text) { return Escape(text, false); }

std::string PrintableLines(std::string_view text) { return Escape(text, true); }

size_t DisplayWidth(std::string_view text) {
  size_t width = 0;
  while (!text.empty()) width += utf8proc_charwidth(TakeCharacter(text).code);
  return width;
}

std::string Shortened(std::string_view text, size_t width) {
  if (DisplayWidth(text) <= width) return std::string(text);
  std::string out;
  for (size_t used = 1; !text.empty();) {
    const Character character = TakeCharacter(text);
    used += utf8proc_charwidth(character.code);
    if (used > width) break;
    out += character.bytes;
  }
  return out + "…";
}

std::string Listed(std::vector<std::string> items, size_t most) {
  if (items.size() > most) {
    items[most] = "and " + FormatCount(items.size() - most) + " more";
    items.resize(most + 1);
  }
  return Join(items, ", ");
}

void TextTable::AddRow(std::vector<std::string> cells) {
  for (size_t i = 0; i < cells.size(); ++i) {
    cells[i] = Printable(cells[i]);
    widths_[i] = std::min(limits_[i], std::max(widths_[i], DisplayWidth(cells[i])));
  }
  rows_.push_back(std::move(cells));
}

void TextTable::LimitWidth(size_t column, size_t width) {
  limits_[column] = width;
  widths_[column] = std::min(widths_[column], width);
}

std::string TextTable::Flush(std::string_view indent) {
  std::string out;
  for (const std::vector<std::string>& row : rows_) {
    std::string line(indent);
    for (size_t i = 0; i < widths_.size(); ++i) {
      std::string cell = i < row.size() ? Shortened(row[i], widths_[i]) : "";
      for (size_t n = 0; row.empty() && n < widths_[i]; ++n) cell += "─";
      const std::string padding(widths_[i] - std::min(widths_[i], DisplayWidth(cell)), ' ');
      line += alignments_[i] == 'r' ? padding + cell : cell + padding;
      line += "  ";
    }
    line.erase(line.find_last_not_of(' ') + 1);
    out += line + '\n';
  }
  rows_.clear();
  return out;
}

}  // namespace lakesift
