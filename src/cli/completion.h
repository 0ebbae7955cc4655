#pragma once

#include <string>
#include <vector>

namespace lakesift::cli {

struct CompletedFlag {
  std::vector<std::string> names;  // With their hyphens.
  std::string choices;             // With spaces between them. Empty if a value is anything.
};

struct CompletedCommand {
  std::string name;
  std::vector<CompletedFlag> flags;
};

// For "bash", "zsh" or "fish".
std::string CompletionScript(const std::string& shell,
                             const std::vector<CompletedCommand>& commands);

}  // namespace lakesift::cli
