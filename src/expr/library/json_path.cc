#include "expr/library/json_path.h"

#include <algorithm>
#include <charconv>

#include "base/fail.h"

namespace lakesift {
namespace {

std::optional<int64_t> ParseIndex(std::string_view text) {
  int64_t index = 0;
  const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), index);
  return error == std::errc() && end == text.data() + text.size() ? std::optional(index)
                                                                  : std::nullopt;
}

std::string_view TakeUntil(std::string_view& text, std::string_view ends) {
  const std::string_view taken = text.substr(0, text.find_first_of(ends));
  text.remove_prefix(taken.size());
  return taken;
}

bool Take(std::string_view& text, char c) {
  const bool is_there = text.starts_with(c);
  if (is_there) text.remove_prefix(1);
  return is_there;
}

std::vector<JsonStep> ParsePointer(std::string_view rest) {
  std::vector<JsonStep> steps;
  while (Take(rest, '/')) {
    std::string key;
    for (std::string_view token = TakeUntil(rest, "/"); !token.empty();) {
      key += TakeUntil(token, "~");
      if (Take(token, '~')) key += Take(token, '1') ? '/' : (Take(token, '0'), '~');
    }
    steps.push_back({key, key.starts_with('-') ? std::nullopt : ParseIndex(key)});
  }
  return steps;
}

std::optional<JsonStep> TakeStep(std::string_view& rest) {
  if (Take(rest, '[')) {
    Take(rest, '#');
    const std::optional<int64_t> index = ParseIndex(TakeUntil(rest, "]"));
    return index && Take(rest, ']') ? std::optional(JsonStep{.index = index}) : std::nullopt;
  }
  if (!Take(rest, '.')) return std::nullopt;
  if (!Take(rest, '"')) {
    const std::string_view key = TakeUntil(rest, ".[");
    if (key.empty() || key.starts_with('*')) return std::nullopt;
    return JsonStep{std::string(key)};
  }
  std::string key(TakeUntil(rest, "\"\\"));
  while (Take(rest, '\\') && !rest.empty()) {
    key += rest.front();
    rest.remove_prefix(1);
    key += TakeUntil(rest, "\"\\");
  }
  return Take(rest, '"') ? std::optional(JsonStep{std::move(key)}) : std::nullopt;
}

}  // namespace

std::vector<JsonStep> ParseJsonPath(std::string_view path) {
  if (path.starts_with('/')) return ParsePointer(path);
  if (!Take(path, '$')) return {{std::string(path)}};
  std::vector<JsonStep> steps;
  while (!path.empty()) {
    std::optional<JsonStep> step = TakeStep(path);
    if (!step) {
      Fail(ErrorKind::kInvalidArgument,
           "a JSON path has keys and indexes, as in '$.a.\"b c\"[0]', and no wildcards");
    }
    steps.push_back(std::move(*step));
  }
  return steps;
}

}  // namespace lakesift
