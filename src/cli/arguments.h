#pragma once

#include <cstdint>
#include <map>
#include <string>
#include <variant>
#include <vector>

#include "cli/cli.h"
#include "lakesift/scan.h"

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
  std::vector<std::string> filters;
  std::map<std::string, std::string> params;  // As they were written.
  std::optional<uint64_t> sample;
  std::optional<uint64_t> seed;
  std::string output_path;  // Empty for standard output.
  SaveOptions output;       // Without a format, that is chosen by where the output goes.
  BinaryStyle binary;
  std::string rejects_path;
  bool analyze = false;
};

// The arguments; or, after printing help, the version or what is wrong, the exit status.
std::variant<Arguments, int> ParseArguments(std::vector<std::string> words);

// The flags for the options that a message of the library spells with underscores.
std::vector<std::string> FlagsMentionedIn(std::string_view message);

}  // namespace lakesift::cli
