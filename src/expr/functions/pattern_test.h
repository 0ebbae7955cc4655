#pragma once

#include <string>
#include <string_view>

#include "expr/functions/value_test.h"

namespace re2 {
class RE2;
}

// Tests on the text of strings and binaries. A bad pattern is an Error.
namespace lakesift {

// `escape` is one character, or empty for none. With `fold_case`, the values must be lower-cased.
ValueTestPtr LikeTest(std::string_view pattern, std::string_view escape, bool fold_case);

ValueTestPtr ContainsTest(const std::string& part);
ValueTestPtr SuffixTest(const std::string& suffix);

// Passes values that hold a match of an RE2 pattern anywhere.
ValueTestPtr RegexTest(const std::string& pattern);

// The pattern with SQL's letters built in: i ignores case, c heeds it, s lets a dot match a line's
// end, and l takes the pattern as plain text.
std::string WithRegexOptions(const std::string& pattern, std::string_view options);

std::shared_ptr<const re2::RE2> CompileRegex(const std::string& pattern,
                                             bool is_over_bytes = false);

}  // namespace lakesift
