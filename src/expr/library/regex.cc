#include <re2/re2.h>

#include "base/fail.h"
#include "base/runtime/tasks.h"
#include "expr/functions/kernel.h"
#include "expr/functions/pattern_test.h"
#include "expr/library/library.h"

namespace lakesift {
namespace {

// Of the second argument, with the options in the fourth, but for g.
std::shared_ptr<const RE2> RegexOf(const CallSite& call) {
  std::string pattern = call.ConstantText(1);
  if (call.size() > 3) {
    std::string options = call.ConstantText(3);
    if (call.name() == "regexp_replace") std::erase(options, 'g');
    pattern = At(*call[3].node, [&] { return WithRegexOptions(pattern, options); });
  }
  return At(*call[1].node, [&] { return CompileRegex(pattern); });
}

// A match can take long, so these loops look up now and then.
void CheckCancelledAt(size_t row) {
  if (row % 256 == 255) CheckCancelled();
}

// No match, and a group that took no part in it, give the empty string.
Function RegexExtraction(CallSite& call) {
  call.NeedText(0);
  const std::shared_ptr<const RE2> regex = RegexOf(call);
  const int64_t group = call.size() > 2 ? call.ConstantInteger(2) : 0;
  if (group < 0 || group > regex->NumberOfCapturingGroups())
    call.Reject(2, fmt::format("the pattern has no group {}", group));
  const auto kernel = [regex, group](Frame& frame) {
    const Texts texts(frame.arguments[0]);
    std::vector<re2::StringPiece> groups(group + 1);
    return EachText(frame, [&](size_t row, TextOut& out) {
      CheckCancelledAt(row);
      if (regex->Match(texts[row], 0, texts[row].size(), RE2::UNANCHORED, groups.data(),
                       static_cast<int>(groups.size())))
        out += {groups.back().data(), groups.back().size()};
    });
  };
  return {{TypeId::kString}, kernel};
}

Function RegexReplacement(CallSite& call) {
  call.NeedText(0);
  const std::shared_ptr<const RE2> regex = RegexOf(call);
  call.NeedText(2);
  if (std::string why;
      call[2].text() != nullptr && !regex->CheckRewriteString(*call[2].text(), &why))
    call.Reject(2, "bad replacement: " + why);
  const bool is_global = call.size() > 3 && call.ConstantText(3).find('g') != std::string::npos;
  const auto kernel = [regex, is_global](Frame& frame) {
    const Texts texts(frame.arguments[0]);
    const Texts rewrites(frame.arguments[2]);
    std::string text;
    std::string why;
    return EachText(frame, [&](size_t row, TextOut& out) {
      CheckCancelledAt(row);
      if (!regex->CheckRewriteString(rewrites[row], &why)) return frame.failed.Set(row);
      text = texts[row];
      if (is_global) RE2::GlobalReplace(&text, *regex, rewrites[row]);
      if (!is_global) RE2::Replace(&text, *regex, rewrites[row]);
      out += text;
    });
  };
  return {{TypeId::kString}, kernel, nullptr, "had a bad replacement"};
}

constexpr LibraryEntry kRegexEntries[] = {
    {"regexp_extract", 2, 4, RegexExtraction},
    {"regexp_replace", 3, 4, RegexReplacement},
};

}  // namespace

std::span<const LibraryEntry> RegexEntries() { return kRegexEntries; }

}  // namespace lakesift
