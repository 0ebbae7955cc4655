#include "expr/library/library.h"

namespace lakesift {
namespace {

constexpr std::span<const LibraryEntry> (*kTables[])() = {
    ArithmeticEntries, MathEntries,      ExtremeEntries,  TextEntries,   RegexEntries,
    TimePartEntries,   TimeShiftEntries, TimeTextEntries, NestedEntries, JsonEntries};

}  // namespace

const LibraryEntry* FindInLibrary(std::string_view name) {
  for (const auto table : kTables) {
    for (const LibraryEntry& entry : table()) {
      if (entry.name == name) return &entry;
    }
  }
  return nullptr;
}

std::vector<std::string_view> LibraryNames() {
  std::vector<std::string_view> names;
  for (const auto table : kTables) {
    for (const LibraryEntry& entry : table()) names.push_back(entry.name);
  }
  return names;
}

}  // namespace lakesift
