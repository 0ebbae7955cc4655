#include "expr/functions/pattern_test.h"

#include <re2/re2.h>

#include <algorithm>
#include <functional>

#include "base/fail.h"
#include "base/runtime/tasks.h"
#include "column/text/utf8.h"
#include "expr/functions/test_form.h"
#include "simd/kernels.h"

namespace lakesift {
namespace {

using Matcher = std::function<bool(std::string_view)>;
using Pieces = std::vector<std::string>;

// Searches the bytes of all values at once, which is many times faster than one by one.
Bitmap MarkContaining(const Column& values, std::string_view needle) {
  if (needle.empty()) return {values.length, true};
  if (values.type.id == TypeId::kFixedBinary) {
    return Bitmap::Where(values.length, [&](size_t i) {
      return values.BytesAt(i).find(needle) != std::string_view::npos;
    });
  }
  Bitmap marks(values.length, false);
  const int32_t* ends = values.offsets() + 1;
  const auto text = values.data.span().first(values.offsets()[values.length]);
  size_t row = 0;
  for (size_t from = 0; from < text.size(); from = ends[row]) {
    const size_t found = from + simd::Find(text.subspan(from), needle);
    if (found == text.size()) break;
    while (static_cast<size_t>(ends[row]) <= found) ++row;
    // A match that runs into the next value is none, and nor is any later one in this value.
    if (found + needle.size() <= static_cast<size_t>(ends[row])) marks.Set(row);
  }
  return marks;
}

// Values that contain `needle` and then satisfy `matcher`, if there is one. All start with
// `prefix`. If `pieces` is not empty, it describes the same values as a TestForm does.
class Pattern final : public DescribedTest {
 public:
  Pattern(std::string needle, Matcher matcher, Pieces pieces = {}, const std::string& prefix = "")
      : needle_(std::move(needle)),
        matcher_(std::move(matcher)),
        pieces_(std::move(pieces)),
        prefix_(PrefixTest(prefix)) {}

  Bitmap Mark(const Column& values) const override {
    Bitmap likely = MarkContaining(values, needle_);
    if (!matcher_) return likely;
    Bitmap marks(values.length, false);
    constexpr size_t kBytesBetweenChecks = size_t{16} << 10;
    size_t unchecked = 0;
    likely.ForEachSet([&](size_t row) {
      const std::string_view value = values.BytesAt(row);
      if (matcher_(value)) marks.Set(row);
      if ((unchecked += value.size()) < kBytesBetweenChecks) return;
      unchecked = 0;
      CheckCancelled();
    });
    return marks;
  }

  Verdict Judge(const std::optional<Scalar>& least,
                const std::optional<Scalar>& most) const override {
    return {prefix_->Judge(least, most).some_may_pass, true};
  }

  std::optional<TestForm> form() const override {
    if (pieces_.empty()) return std::nullopt;
    return TestForm{TestForm::Kind::kPieces, {pieces_.begin(), pieces_.end()}};
  }

 private:
  std::string needle_;
  Matcher matcher_;
  Pieces pieces_;
  ValueTestPtr prefix_;
};

// Literal pieces with one wildcard, '%' or '_', between each two.
struct LikePattern {
  std::vector<std::string> pieces = {""};
  std::string wildcards;
};

LikePattern SplitLike(std::string_view pattern, std::string_view escape) {
  LikePattern like;
  for (; !pattern.empty(); pattern.remove_prefix(1)) {
    const bool escaped = !escape.empty() && pattern.starts_with(escape);
    if (escaped) pattern.remove_prefix(escape.size());
    if (pattern.empty())
      Fail(ErrorKind::kInvalidArgument, "the pattern ends in its escape character");
    const char c = pattern.front();
    if (escaped || (c != '%' && c != '_')) {
      like.pieces.back() += c;
    } else if (c == '_' || !like.wildcards.ends_with('%') || !like.pieces.back().empty()) {
      like.wildcards += c;
      like.pieces.emplace_back();
    }
  }
  return like;
}

bool MatchesPiecesInOrder(std::string_view value, const std::vector<std::string>& pieces) {
  if (!value.starts_with(pieces.front())) return false;
  value.remove_prefix(pieces.front().size());
  for (size_t i = 1; i + 1 < pieces.size(); ++i) {
    const size_t found = value.find(pieces[i]);
    if (found == std::string_view::npos) return false;
    value.remove_prefix(found + pieces[i].size());
  }
  return value.ends_with(pieces.back());
}

Matcher LikeMatcher(const LikePattern& like) {
  if (like.wildcards.find('_') == std::string::npos) {
    return [pieces = like.pieces](std::string_view value) {
      return MatchesPiecesInOrder(value, pieces);
    };
  }
  std::string pattern = "(?s)" + RE2::QuoteMeta(like.pieces[0]);
  for (size_t i = 0; i < like.wildcards.size(); ++i) {
    pattern += (like.wildcards[i] == '%' ? ".*" : ".") + RE2::QuoteMeta(like.pieces[i + 1]);
  }
  // In a binary value that is not UTF-8, each byte counts as a character.
  return [text = CompileRegex(pattern, !IsUtf8(pattern)),
          bytes = CompileRegex(pattern, true)](std::string_view value) {
    return RE2::FullMatch(value, IsUtf8(value) ? *text : *bytes);
  };
}

}  // namespace

std::shared_ptr<const RE2> CompileRegex(const std::string& pattern, bool is_over_bytes) {
  RE2::Options options;
  if (is_over_bytes) options.set_encoding(RE2::Options::EncodingLatin1);
  options.set_log_errors(false);
  auto regex = std::make_shared<const RE2>(pattern, options);
  if (!regex->ok()) Fail(ErrorKind::kInvalidArgument, "bad regular expression: {}", regex->error());
  return regex;
}

std::string WithRegexOptions(const std::string& pattern, std::string_view options) {
  std::string flags;
  for (const char letter : options) {
    if (std::string_view("cils").find(letter) == std::string_view::npos)
      Fail(ErrorKind::kInvalidArgument, "the options of a regular expression are c, i, l and s");
    if (letter != 'l') flags += letter == 'c' ? "(?-i)" : fmt::format("(?{})", letter);
  }
  return flags + (options.find('l') != std::string_view::npos ? RE2::QuoteMeta(pattern) : pattern);
}

ValueTestPtr LikeTest(std::string_view pattern, std::string_view escape, bool fold_case) {
  LikePattern like = SplitLike(pattern, escape);
  std::vector<std::string>& pieces = like.pieces;
  if (fold_case) {
    for (std::string& piece : pieces)
      AppendInCase(std::exchange(piece, {}), LetterCase::kLower, piece);
  }
  if (like.wildcards.empty())
    return ComparisonTest({TypeId::kString}, CompareOp::kEqual, {pieces[0]});
  if (like.wildcards == "%" && pieces[1].empty()) return PrefixTest(pieces[0]);
  if (like.wildcards == "%" && pieces[0].empty()) return SuffixTest(pieces[1]);
  if (like.wildcards == "%%" && pieces[0].empty() && pieces[2].empty())
    return ContainsTest(pieces[1]);
  const auto longest =
      std::max_element(pieces.begin(), pieces.end(),
                       [](const auto& a, const auto& b) { return a.size() < b.size(); });
  const bool has_single_wildcards = like.wildcards.find('_') != std::string::npos;
  return std::make_shared<Pattern>(*longest, LikeMatcher(like),
                                   has_single_wildcards ? Pieces() : pieces, pieces[0]);
}

ValueTestPtr ContainsTest(const std::string& part) {
  return std::make_shared<Pattern>(part, nullptr, Pieces{"", part, ""});
}

ValueTestPtr SuffixTest(const std::string& suffix) {
  return std::make_shared<Pattern>(
      "", [suffix](std::string_view value) { return value.ends_with(suffix); }, Pieces{"", suffix});
}

ValueTestPtr RegexTest(const std::string& pattern) {
  return std::make_shared<Pattern>("", [regex = CompileRegex(pattern)](std::string_view value) {
    return RE2::PartialMatch(value, *regex);
  });
}

}  // namespace lakesift
