#include "lakesift/open_options.h"

#include <iconv.h>

#include <algorithm>
#include <charconv>

#include "base/fail.h"
#include "base/text.h"
#include "column/text/parse_value.h"

namespace lakesift {
namespace {

// Each Form turns one kind of value into text and back; Parse gives nothing for a bad one.

// A string that is taken as it is.
struct Word {
  static std::optional<std::string> Parse(std::string_view text) { return std::string(text); }
  static std::string Print(const std::string& word) { return word; }
};

struct Count {
  static std::optional<uint64_t> Parse(std::string_view text) {
    uint64_t count = 0;
    const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), count);
    return error == std::errc() && end == text.data() + text.size() ? std::optional(count)
                                                                    : std::nullopt;
  }
  static std::string Print(uint64_t count) { return std::to_string(count); }
};

// Iceberg's are signed.
struct SnapshotId {
  static std::optional<uint64_t> Parse(std::string_view text) {
    if (!text.starts_with('-')) return Count::Parse(text);
    const std::optional<uint64_t> magnitude = Count::Parse(text.substr(1));
    return magnitude && *magnitude <= uint64_t{1} << 63 ? std::optional(0 - *magnitude)
                                                        : std::nullopt;
  }
  static std::string Print(uint64_t id) { return std::to_string(static_cast<int64_t>(id)); }
};

// ISO 8601, or milliseconds since 1970 as Paimon writes them.
struct Instant {
  static std::optional<Timestamp> Parse(std::string_view text) {
    const std::optional<uint64_t> millis = Count::Parse(text);
    const std::optional<Int128> nanos = millis ? Int128{*millis} * 1'000'000 : ParseInstant(text);
    return nanos ? std::optional(FromNanos<Timestamp>(*nanos)) : std::nullopt;
  }
  static std::string Print(Timestamp time) {
    return std::to_string(time.seconds * 1000 + time.nanos / 1'000'000);
  }
};

struct Separator {
  static std::optional<std::string> Parse(std::string_view text) {
    if (text == "tab" || text == "\\t") return "\t";
    return text == "space" ? " " : text == "none" ? "" : std::string(text);
  }
  static std::string Print(const std::string& text) {
    return text.empty() ? "none" : text == "\t" ? "tab" : text == " " ? "space" : text;
  }
};

struct Character {
  static std::optional<char> Parse(std::string_view text) {
    const std::string separator = Separator::Parse(text).value_or("");
    return separator.size() <= 1 ? std::optional(separator.c_str()[0]) : std::nullopt;
  }
  static std::string Print(char c) { return Separator::Print(std::string(c == '\0' ? 0 : 1, c)); }
};

struct List {
  static std::optional<std::vector<std::string>> Parse(std::string_view text) {
    std::vector<std::string> items;
    while (!text.empty()) {
      const std::string_view item = text.substr(0, text.find(','));
      if (!item.empty()) items.emplace_back(item);
      text.remove_prefix(std::min(item.size() + 1, text.size()));
    }
    return items;
  }
  static std::string Print(const std::vector<std::string>& items) { return Join(items, ","); }
};

template <typename T>
using Named = std::pair<std::string_view, T>;

// The first name of a value is the one that is printed.
template <const auto& Names>
struct Choice {
  using Value = decltype(Names[0].second);

  static std::optional<Value> Parse(std::string_view text) {
    for (const auto& [name, value] : Names) {
      if (EqualsIgnoringCase(name, text)) return value;
    }
    return std::nullopt;
  }
  static std::string Print(Value wanted) {
    for (const auto& [name, value] : Names) {
      if (value == wanted) return std::string(name);
    }
    return "";
  }
};

constexpr Named<bool> kTruths[] = {{"true", true}, {"false", false}, {"1", true}, {"0", false}};
constexpr Named<char> kNewlines[] = {{"lf", '\n'}, {"cr", '\r'}, {"crlf", '\n'}};
constexpr Named<char> kDecimalMarks[] = {{".", '.'}, {",", ','}};
constexpr Named<TimeUnit> kUnits[] = {{"s", TimeUnit::kSecond},
                                      {"ms", TimeUnit::kMilli},
                                      {"us", TimeUnit::kMicro},
                                      {"ns", TimeUnit::kNano}};
constexpr Named<DateOrder> kDateOrders[] = {{"dmy", DateOrder::kDayMonthYear},
                                            {"mdy", DateOrder::kMonthDayYear},
                                            {"ymd", DateOrder::kYearMonthDay}};
constexpr Named<JsonRecords> kJsonRecords[] = {{"lines", JsonRecords::kLines},
                                               {"array", JsonRecords::kArray},
                                               {"values", JsonRecords::kValues}};
constexpr Named<MatchBy> kMatches[] = {{"name", MatchBy::kName}, {"field_id", MatchBy::kFieldId}};
constexpr Named<TextEncoding> kEncodings[] = {{"utf-8", TextEncoding::kUtf8},
                                              {"utf8", TextEncoding::kUtf8},
                                              {"utf-8-sig", TextEncoding::kUtf8},
                                              {"utf-16le", TextEncoding::kUtf16Le},
                                              {"utf-16-le", TextEncoding::kUtf16Le},
                                              {"utf-16", TextEncoding::kUtf16Le},
                                              {"utf-16be", TextEncoding::kUtf16Be},
                                              {"utf-16-be", TextEncoding::kUtf16Be},
                                              {"windows-1252", TextEncoding::kWindows1252},
                                              {"cp1252", TextEncoding::kWindows1252},
                                              {"latin-1", TextEncoding::kWindows1252},
                                              {"latin1", TextEncoding::kWindows1252}};

template <typename Options, typename T>
auto& MemberOf(Options& options, T OpenOptions::*member) {
  return options.*member;
}

template <typename Options, typename T>
auto& MemberOf(Options& options, T TextOptions::*member) {
  return options.text.*member;
}

template <typename Options, typename T>
auto& MemberOf(Options& options, T PaimonOptions::*member) {
  return options.paimon.*member;
}

void AddOverride(OpenOptions& options, std::string_view setting) {
  const size_t equals = setting.find('=');
  if (equals == 0 || equals == std::string_view::npos)
    Fail(ErrorKind::kInvalidArgument, "'{}' is not of that form", setting);
  options.paimon.options[std::string(setting.substr(0, equals))] = setting.substr(equals + 1);
}

std::optional<std::string> PrintOverrides(const OpenOptions& options) {
  std::vector<std::string> settings;
  for (const auto& [name, value] : options.paimon.options) settings.push_back(name + "=" + value);
  return settings.empty() ? std::nullopt : std::optional(Join(settings, " "));
}

void SetEncoding(OpenOptions& options, std::string_view name) {
  options.text.encoding = Choice<kEncodings>::Parse(name);
  options.text.iconv_encoding.reset();
  if (options.text.encoding) return;
  iconv_t probe = iconv_open("UTF-8", std::string(name).c_str());
  const bool is_known = reinterpret_cast<intptr_t>(probe) != -1;
  if (is_known) iconv_close(probe);
  // No name at all would stand for the encoding of the locale.
  if (!is_known || name.empty())
    Fail(ErrorKind::kInvalidArgument, "'{}' is not known; `iconv -l` lists the names", name);
  options.text.iconv_encoding = name;
}

std::optional<std::string> PrintEncoding(const OpenOptions& options) {
  const TextOptions& text = options.text;
  if (text.iconv_encoding || !text.encoding) return text.iconv_encoding;
  return Choice<kEncodings>::Print(*text.encoding);
}

template <auto Member, typename Form>
constexpr NamedOption Option(std::string_view name, std::string_view values,
                             std::string_view help) {
  const auto set = [](OpenOptions& options, std::string_view text) {
    const auto value = Form::Parse(text);
    if (!value) {
      Fail(ErrorKind::kInvalidArgument, "'{}' is not {}", text,
           std::is_same_v<Form, Count>        ? "a whole number of 0 or more"
           : std::is_same_v<Form, SnapshotId> ? "a whole number"
           : std::is_same_v<Form, Instant>
               ? "like 2025-03-01 12:00, nor whole milliseconds since 1970"
               : "one of its values");
    }
    MemberOf(options, Member) = *value;
  };
  const auto get = [](const OpenOptions& options) -> std::optional<std::string> {
    const decltype(Form::Parse("")) value = MemberOf(options, Member);
    return value ? std::optional(Form::Print(*value)) : std::nullopt;
  };
  return {name, values, help, set, get};
}

using Truth = Choice<kTruths>;
constexpr std::string_view kTruth = "true|false";

constexpr NamedOption kOptions[] = {
    Option<&OpenOptions::format, Word>("format", "NAME",
                                       "The format of the files (default: by content, then name)"),
    Option<&OpenOptions::union_by_name, Truth>("union_by_name", kTruth,
                                               "Take the columns of all files, not of the first"),
    Option<&OpenOptions::match_by, Choice<kMatches>>(
        "match_by", "name|field_id", "What decides where the files' names and field ids disagree"),
    Option<&OpenOptions::hive_partitioning, Truth>("hive_partitioning", kTruth,
                                                   "Whether key=value folders give columns"),
    Option<&OpenOptions::int96_unit, Choice<kUnits>>("int96_unit", "s|ms|us|ns",
                                                     "The unit of INT96 and ORC timestamps"),
    Option<&OpenOptions::verify_checksums, Truth>("verify_checksums", kTruth,
                                                  "Check the CRC of each page that is decoded"),
    Option<&OpenOptions::table, Word>("table", "NAME",
                                      "The table to read of a PostgreSQL URL or a SQLite file"),
    Option<&OpenOptions::query, Word>("query", "SELECT", "A query to read, in place of a table"),
    Option<&PaimonOptions::snapshot, SnapshotId>(
        "snapshot", "ID", "The snapshot, or Delta's version (default: the current one)"),
    Option<&PaimonOptions::tag, Word>("tag", "NAME", "The tag to read"),
    Option<&PaimonOptions::as_of, Instant>("as_of", "TIME",
                                           "Read the last snapshot at or before this"),
    Option<&PaimonOptions::branch, Word>("branch", "NAME", "The branch to read (default: main)"),
    Option<&OpenOptions::catalog, Word>(
        "catalog", "URL", "An Iceberg REST catalog, in which the source names a table"),
    {"options", "NAME=VALUE", "Override a Paimon table's option; may be repeated", AddOverride,
     PrintOverrides},
    Option<&PaimonOptions::time_zone, Word>(
        "time_zone", "ZONE", "That of Paimon's casts and of Delta's partitions (default: UTC)"),
    {"encoding", "NAME", "Of CSV and JSON: utf-8, windows-1252, gbk or any that iconv knows",
     SetEncoding, PrintEncoding},
    Option<&TextOptions::newline, Choice<kNewlines>>("newline", "lf|cr",
                                                     "What ends a line; lf takes CRLF too"),
    Option<&TextOptions::sample_rows, Count>("sample_rows", "N",
                                             "The records that guesses rest on (default: 10000)"),
    Option<&TextOptions::records, Choice<kJsonRecords>>("records", "lines|array|values",
                                                        "How JSON objects follow each other"),
    Option<&TextOptions::delimiter, Character>("delimiter", "CHAR|tab|space|none",
                                               "What separates CSV fields"),
    Option<&TextOptions::quote, Character>("quote", "CHAR|none", "What encloses a CSV field"),
    Option<&TextOptions::escape, Character>("escape", "CHAR|none",
                                            "What escapes a quote; without quotes, a delimiter"),
    Option<&TextOptions::comment, Word>("comment", "TEXT", "Skip the lines that start with this"),
    Option<&TextOptions::pad_rows, Truth>("pad_rows", kTruth, "End a short row in nulls"),
    Option<&TextOptions::skip_rows, Count>("skip_rows", "N", "The lines above the CSV table"),
    Option<&TextOptions::header, Truth>("header", kTruth,
                                        "Whether the first row names the columns"),
    Option<&TextOptions::trim, Truth>("trim", kTruth, "Drop spaces around text"),
    Option<&TextOptions::skip_empty_rows, Truth>("skip_empty_rows", kTruth,
                                                 "Leave out blank and all-empty rows"),
    Option<&TextOptions::decimal, Choice<kDecimalMarks>>("decimal", ".|,", "The decimal mark"),
    Option<&TextOptions::thousands, Separator>("thousands", "CHAR|space|none",
                                               "The thousands separator"),
    Option<&TextOptions::date_order, Choice<kDateOrders>>("date_order", "dmy|mdy|ymd",
                                                          "Of dates such as 01/02/2024"),
    Option<&TextOptions::null_values, List>("null_values", "A,B",
                                            "What stands for null, besides an empty field"),
};

}  // namespace

std::span<const NamedOption> NamedOptions() { return kOptions; }

void SetOption(OpenOptions& options, std::string_view name, std::string_view value) {
  const auto* option = std::find_if(std::begin(kOptions), std::end(kOptions),
                                    [&](const NamedOption& one) { return one.name == name; });
  if (option == std::end(kOptions))
    Fail(ErrorKind::kInvalidArgument, "there is no option '{}'", name);
  WithPlace([&] { return fmt::format("{} takes {}", name, option->values); },
            [&] { option->set(options, value); });
}

}  // namespace lakesift
