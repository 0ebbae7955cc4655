#include "source/delta/statistics.h"

#include <simdjson.h>

#include <cmath>
#include <cstring>

#include "base/text.h"
#include "column/text/parse_value.h"
#include "expr/functions/cast.h"

namespace lakesift::delta {
namespace {

namespace json = simdjson::ondemand;

// Whether a double holds every decimal of so many digits.
constexpr int kMostExactDigits = 15;
// In microseconds. No zone's offset has had seconds since.
constexpr int64_t kStartOf1973 = int64_t{94'694'400} * 1'000'000;
constexpr int64_t kMinute = 60'000'000;

enum class Statistic : uint8_t { kLeast, kMost, kNulls };

// Few names have escapes, and the others can stay where they are.
bool ReadName(simdjson::simdjson_result<json::field>& member, std::string_view& name) {
  json::raw_json_string key;
  if (member.key().get(key) != simdjson::SUCCESS) return false;
  name = {key.raw(), std::strcspn(key.raw(), "\"\\")};
  return key.raw()[name.size()] == '"' || member.unescaped_key().get(name) == simdjson::SUCCESS;
}

std::optional<Scalar> BoundFrom(json::value value, const DataType& type, bool is_most) {
  if (int64_t number = 0; IsInteger(type.id) && value.get_int64().get(number) == simdjson::SUCCESS)
    return Int256(number);
  std::string_view text = Trim(value.raw_json_token());
  const bool is_quoted = text.starts_with('"');
  if (is_quoted && value.get_string().get(text) != simdjson::SUCCESS) return std::nullopt;
  switch (FamilyOf(type)) {
    case Family::kBytes:
      return is_quoted && type.id == TypeId::kString ? std::optional<Scalar>(std::string(text))
                                                     : std::nullopt;
    case Family::kExact: {
      // An integer in any other form has been through a double.
      if (IsInteger(type.id) && text.find_first_of(".eE") != std::string_view::npos)
        return std::nullopt;
      const std::optional<Floored> number = ParseScaled(text, type.scale);
      return number ? std::optional<Scalar>(number->floor + (is_most && !number->exact ? 1 : 0))
                    : std::nullopt;
    }
    default: return CastScalar(std::string(text), {TypeId::kString}, type, CastMode::kRound);
  }
}

std::string AfterAllWithPrefix(std::string_view most) {
  // Older Spark ends a cut string in U+FFFD, which is the greatest only in UTF-16. The cut may
  // have left half a character, which became a question mark.
  if (constexpr std::string_view kMark = "\uFFFD"; most.ends_with(kMark)) {
    most.remove_suffix(kMark.size());
    if (most.ends_with('?')) most.remove_suffix(1);
  }
  return std::string(most) + '\xFF';
}

Scalar Loosened(const Scalar& bound, const DataType& type, bool was_widened, bool is_most) {
  if (const auto* text = std::get_if<std::string>(&bound))
    return is_most ? AfterAllWithPrefix(*text) : *text;
  if (const auto* real = std::get_if<double>(&bound)) {
    // The shortest text of a float is not its value as a double.
    if (!was_widened || std::isinf(*real)) return bound;
    return *real + (is_most ? 1 : -1) * (std::abs(*real) * 0x1p-23 + 0x1p-149);
  }
  const auto& whole = std::get<Int256>(bound);
  Int256 slack;
  if (type.id == TypeId::kTimestamp) {
    // They are cut to milliseconds, and some writers dropped the seconds of an offset.
    slack = whole < kStartOf1973 ? kMinute : is_most ? 999 : 0;
  } else if (IsDecimal(type.id) && type.precision > kMostExactDigits) {
    slack = whole.negative() ? -whole : whole;
    slack.FloorDivide(uint64_t{1} << 48);
  }
  return is_most ? whole + slack : whole - slack;
}

}  // namespace

struct StatisticsReader::Parser {
  // Goes through `object` for the `targets`, which agree in their first `depth` names.
  bool Read(json::value object, std::span<const size_t> targets, size_t depth, Statistic statistic,
            StatisticsReader& reader) {
    json::object members;
    if (object.get_object().get(members) != simdjson::SUCCESS) return true;
    size_t left = targets.size();
    for (auto member : members) {
      std::string_view name;
      json::value value;
      if (!ReadName(member, name) || member.value().get(value) != simdjson::SUCCESS) return false;
      const auto name_of = [&](size_t target) { return reader.names_[target][depth]; };
      const auto first = std::ranges::lower_bound(targets, name, {}, name_of);
      if (first == targets.end() || name_of(*first) != name) continue;
      const std::span<const size_t> same(first,
                                         std::ranges::upper_bound(targets, name, {}, name_of));
      const size_t target = same.front();
      FileStatistics::OfField& field = reader.parsed_.fields[target];
      const DataType& type = reader.search_.targets()[target].field->field.type;
      if (depth + 1 < reader.names_[target].size()) {
        if (!Read(value, same, depth + 1, statistic, reader)) return false;
      } else if (statistic != Statistic::kNulls) {
        (statistic == Statistic::kMost ? field.most : field.least) =
            BoundFrom(value, type, statistic == Statistic::kMost);
      } else if (uint64_t count = 0; value.get_uint64().get(count) == simdjson::SUCCESS) {
        field.nulls = count;
      }
      if ((left -= std::min(left, same.size())) == 0) break;
    }
    return true;
  }

  bool Read(std::string_view text, StatisticsReader& reader) {
    padded.assign(text).append(simdjson::SIMDJSON_PADDING, ' ');
    json::document document;
    json::object members;
    if (parser.iterate(padded.data(), text.size(), padded.size()).get(document) !=
            simdjson::SUCCESS ||
        document.get_object().get(members) != simdjson::SUCCESS)
      return false;
    for (auto member : members) {
      json::raw_json_string name;
      json::value value;
      if (member.key().get(name) != simdjson::SUCCESS ||
          member.value().get(value) != simdjson::SUCCESS)
        return false;
      if (uint64_t rows = 0;
          name == "numRecords" && value.get_uint64().get(rows) == simdjson::SUCCESS) {
        reader.parsed_.rows = rows;
        if (by_name.empty()) break;
      }
      for (const auto& [key, statistic] : {std::pair("minValues", Statistic::kLeast),
                                           {"maxValues", Statistic::kMost},
                                           {"nullCount", Statistic::kNulls}}) {
        if (name == key && !Read(value, by_name, 0, statistic, reader)) return false;
      }
    }
    return true;
  }

  json::parser parser;
  std::string padded;
  std::vector<size_t> by_name;  // The targets that are no partition columns.
};

StatisticsReader::StatisticsReader(const Definition& definition, const FileSearch& search)
    : definition_(definition), search_(search), parser_(std::make_unique<Parser>()) {
  for (const FileSearch::Target& target : search.targets()) {
    if (std::ranges::count(definition.partition_columns, target.path[0]) == 0)
      parser_->by_name.push_back(names_.size());
    std::vector<std::string_view>& names = names_.emplace_back();
    for (FieldPath path; path.size() < target.path.size();) {
      path.push_back(target.path[path.size()]);
      names.emplace_back(definition.layout.At(path).stored_names[0]);
    }
  }
  std::ranges::sort(parser_->by_name, {}, [&](size_t target) { return names_[target]; });
}

StatisticsReader::~StatisticsReader() = default;

const FileStatistics& StatisticsReader::Parse(std::string_view json) {
  const auto clear = [&] {
    parsed_.rows.reset();
    parsed_.fields.assign(names_.size(), {});
  };
  clear();
  if (!json.empty() && !parser_->Read(json, *this)) clear();
  return parsed_;
}

Bounds StatisticsReader::BoundsOf(const FileStatistics& stated, size_t target) const {
  const FileStatistics::OfField& field = stated.fields[target];
  const TableField& column = *search_.targets()[target].field;
  const bool was_widened = definition_.widened_fields.contains(column.id);
  Bounds bounds = FileSearch::OfNullCount(search_.targets()[target], field.nulls, stated.rows);
  if (field.least) bounds.least = Loosened(*field.least, column.field.type, was_widened, false);
  if (field.most) bounds.most = Loosened(*field.most, column.field.type, was_widened, true);
  return bounds;
}

}  // namespace lakesift::delta
