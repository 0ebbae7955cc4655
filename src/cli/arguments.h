#pragma once

#include <cstdint>
#include <string>
#include <variant>
#include <vector>

#include "lakesift/options.h"

namespace lakesift::cli {

inline constexpr int kExitBadData = 1;
inline constexpr int kExitBadUsage = 2;

enum class Command : uint8_t {
  kScan,
  kTake,
  kCount,
  kSummarize,
  kSchema,
  kInspect,
  kHistory,
  kExplain
};

struct Arguments {
  Command command = Command::kScan;
  std::vector<std::string> sources;
  OpenOptions open;
  ScanOptions scan;
  SummaryOptions summary;
  std::vector<uint64_t> positions;
  std::string output_path;    // Empty for standard output.
  std::string output_format;  // Empty to choose by where the output goes.
  std::string rejects_path;
  bool spreadsheet_safe = false;
  bool analyze = false;
};

// The arguments; or, after printing help, the version or what is wrong, the exit status.
std::variant<Arguments, int> ParseArguments(std::vector<std::string> words);

// The flags for the options that a message of the library spells with underscores.
std::vector<std::string> FlagsMentionedIn(std::string_view message);

}  // namespace lakesift::cli
