#pragma once

#include <string>
#include <string_view>

#include "format/forward.h"

// Where the records and fields of CSV text are.

namespace lakesift::csv {

// A character of '\0' stands for none.
struct Dialect {
  static Dialect Of(const TextOptions& options);

  char delimiter = ',';
  char quote = '"';
  char escape = '\0';
  char newline = '\n';
  bool trim = false;
  std::string comment{};  // Empty for none.
};

// Every record but comments, blank ones too. Without quotes, an escape makes the next character
// data. A quote opens a field only at its start, and is data elsewhere. A record whose quote is not
// closed where a field ends is malformed, and stops at the end of the line of that quote, so that
// it does not swallow good ones.
TextBlock FindRecords(const Bytes& text, const Dialect& dialect, Ahead ahead);

// Whether a record has nothing but delimiters and spaces.
bool IsEmptyRow(std::string_view record, const Dialect& dialect);

// FindFields may write this many entries more than it needs.
inline constexpr size_t kFieldSlack = 72;

// Returns the number of a record's fields. Unless that is above `most`, field i lies from
// `starts[i]` up to `starts[i + 1] - 1`.
inline size_t FindFields(const TextBlock& block, const RecordSpan& record, size_t most,
                         uint32_t* starts) {
  size_t count = 1;
  starts[0] = record.begin;
  const auto* const bits = reinterpret_cast<const uint8_t*>(block.separators.words());
  // Words start with the record, so that similar records take the same branches.
  constexpr size_t kStep = 56;
  for (size_t base = record.begin; base < record.end; base += kStep) {
    uint64_t word =
        Load<uint64_t>(bits + base / 8) >> base % 8 & LowBits(std::min(record.end - base, kStep));
    uint32_t* out = starts + std::min(count, most);
    count += std::popcount(word);
    // Eight at a time whatever their number, since a loop of unpredictable length costs more.
    do {
      for (int i = 0; i < 8; ++i) {
        *out++ = base + __builtin_ctzll(word | uint64_t{1} << 63) + 1;
        word &= word - 1;
      }
    } while (word != 0);
  }
  starts[std::min(count, most)] = record.end + 1;
  return count;
}

// As ForwardFormat::guess_cut.
std::optional<size_t> GuessLastRecord(std::string_view tail, const Dialect& dialect);

struct Cell {
  std::string_view text;
  bool is_quoted = false;
};

// The value of a field. It may be kept in `scratch`.
Cell Unquote(std::string_view field, const Dialect& dialect, std::string& scratch);

}  // namespace lakesift::csv
