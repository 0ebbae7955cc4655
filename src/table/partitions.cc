#include "table/partitions.h"

#include <algorithm>

#include "base/text.h"
#include "column/value_text.h"
#include "expr/parse_value.h"
#include "format/type_guess.h"

namespace lakesift {
namespace {

constexpr std::string_view kNullValue = "__HIVE_DEFAULT_PARTITION__";

bool IsKeyFolder(std::string_view name) {
  return name.find('=') != std::string_view::npos && !name.starts_with('=');
}

// A value is a number only if no other spelling could name a different folder, padded months aside.
void AddValue(std::string_view value, TypeGuess& guess) {
  const std::string_view digits = value.substr(value.starts_with('-') ? 1 : 0);
  if (!digits.empty() && std::all_of(digits.begin(), digits.end(), IsDigit)) {
    return digits.size() > 2 && digits[0] == '0' ? guess.Add(Sign::kText) : guess.AddNumber(value);
  }
  if (EqualsIgnoringCase(value, "true") || EqualsIgnoringCase(value, "false"))
    return guess.Add(Sign::kBool);
  if (const auto real = ParseFloat(value, TypeId::kFloat64); real && !IsFloatWord(value)) {
    std::string shortest;
    AppendText(DataType{TypeId::kFloat64}, *real, shortest);
    return guess.Add(shortest == value ? Sign::kFloat : Sign::kText);
  }
  guess.AddIso(value);
}

}  // namespace

Partition ParsePartition(std::string_view path, size_t from) {
  Partition partition;
  for (size_t end = path.find('/', from); end != std::string_view::npos;
       from = end + 1, end = path.find('/', from)) {
    const std::string_view folder = path.substr(from, end - from);
    if (!IsKeyFolder(folder)) continue;
    const std::string_view value = folder.substr(folder.find('=') + 1);
    KeyValue entry{PercentDecoded(folder.substr(0, folder.find('='))),
                   value == kNullValue ? std::nullopt : std::optional(PercentDecoded(value))};
    std::erase_if(partition, [&](const KeyValue& earlier) { return earlier.key == entry.key; });
    partition.push_back(std::move(entry));
  }
  return partition;
}

std::vector<Field> PartitionKeys(std::span<const Partition> partitions) {
  std::vector<Field> keys;
  std::vector<TypeGuess> guesses;
  const Partition* previous = nullptr;
  for (const Partition& partition : partitions) {
    if (previous != nullptr && *previous == partition) continue;
    previous = &partition;
    for (const auto& [key, value] : partition) {
      const size_t index =
          std::find_if(keys.begin(), keys.end(),
                       [&name = key](const Field& field) { return field.name == name; }) -
          keys.begin();
      if (index == keys.size()) keys.push_back({key});
      guesses.resize(keys.size());
      if (value) AddValue(*value, guesses[index]);
    }
  }
  for (size_t i = 0; i < keys.size(); ++i) NullsAsText(keys[i].type = guesses[i].type());
  return keys;
}

}  // namespace lakesift
