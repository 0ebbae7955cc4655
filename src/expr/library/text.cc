// Positions and lengths count characters, from 1.

#include <utf8proc.h>

#include <algorithm>

#include "base/text.h"
#include "column/builder.h"
#include "column/text/utf8.h"
#include "expr/functions/kernel.h"
#include "expr/library/library.h"
#include "simd/kernels.h"

namespace lakesift {
namespace {

constexpr size_t kAbsent = std::string_view::npos;

void NeedTexts(CallSite& call, size_t count) {
  for (size_t i = 0; i < count; ++i) call.NeedText(i);
}

// Cuts the strings of one argument by characters, which is quick where all are bytes.
class Cutter {
 public:
  explicit Cutter(std::string_view all) : is_ascii_(IsAscii(all)) {}
  explicit Cutter(const Column& strings) : Cutter(strings.data.text()) {}

  int64_t Length(std::string_view text) const {
    return static_cast<int64_t>(is_ascii_ ? text.size() : CountCharacters(text));
  }

  // From 0, up to but not including `end`. What lies outside the text is left out.
  std::string_view Between(std::string_view text, int64_t begin, int64_t end) const {
    begin = std::max<int64_t>(begin, 0);
    if (end <= begin) return {};
    text.remove_prefix(Size(text, begin));
    return text.substr(0, Size(text, end - begin));
  }

 private:
  size_t Size(std::string_view text, uint64_t count) const {
    return is_ascii_ || count >= text.size() ? std::min<uint64_t>(count, text.size())
                                             : SizeOfCharacters(text, count);
  }

  bool is_ascii_;
};

// Finds a part in the strings of one argument. A constant is sought in all of them at once, which
// is many times faster where few have it.
class Seeker {
 public:
  Seeker(const Column& strings, const Column& part)
      : end_(strings.data.as<char>() + strings.data.size()),
        sweeps_(part.length == 1 && part.BytesAt(0).size() > 1) {}

  // `text` lies in one of the strings.
  size_t Find(std::string_view text, std::string_view part) {
    if (!sweeps_) return text.find(part);
    if (from_ == nullptr || text.data() < from_ || text.data() > found_) {
      from_ = text.data();
      found_ = from_ + simd::Find(AsBytes({from_, end_}), part);
    }
    const auto at = static_cast<size_t>(found_ - text.data());
    return at + part.size() <= text.size() ? at : kAbsent;
  }

 private:
  const char* end_;
  bool sweeps_;
  // The part starts nowhere from the first up to the second.
  const char* from_ = nullptr;
  const char* found_ = nullptr;
};

// Far beyond any string, and safe to add up.
int64_t Clamped(int64_t count) { return std::clamp(count, -(int64_t{1} << 40), int64_t{1} << 40); }

Function Length(CallSite& call) {
  if (call.family(0) == Family::kList) {
    return {{TypeId::kInt64}, [](Frame& frame) {
              return EachNumber<int64_t>(frame, [ends = frame.arguments[0].offsets()](size_t row) {
                return ends[row + 1] - ends[row];
              });
            }};
  }
  if (call.type(0).id != TypeId::kString && !call[0].is_null())
    call.Refuse(0, "a string or a list");
  return {{TypeId::kInt64}, [](Frame& frame) {
            const Texts texts(frame.arguments[0]);
            const Cutter cutter(frame.arguments[0]);
            return EachNumber<int64_t>(frame,
                                       [&](size_t row) { return cutter.Length(texts[row]); });
          }};
}

template <LetterCase kWanted>
Function ChangeCase(CallSite& call) {
  call.NeedText(0);
  return {{TypeId::kString}, [](Frame& frame) { return InCase(frame.arguments[0], kWanted); }};
}

// The first so many characters of texts are in the order of the texts.
bool IsPrefixOfWholeCharacters(std::span<const Bounds> arguments) {
  const auto is_whole = [](const std::optional<Scalar>& end) {
    return end && IsUtf8(std::get<std::string>(*end));
  };
  const Bounds& count = arguments.back();
  return is_whole(arguments[0].least) && is_whole(arguments[0].most) && count.least == count.most &&
         count.least >= Scalar(Int256(0));
}

Function Substring(CallSite& call) {
  call.NeedText(0);
  if (call.size() == 2) call.arguments().push_back({.node = call[1].node, .constant = INT64_MAX});
  call.NeedInteger(1);
  call.NeedInteger(2);
  const auto kernel = [](Frame& frame) {
    const Texts texts(frame.arguments[0]);
    const Cutter cutter(frame.arguments[0]);
    const Numbers<int64_t> starts(frame.arguments[1]);
    const Numbers<int64_t> counts(frame.arguments[2]);
    return EachText(frame, [&](size_t row, TextOut& out) {
      const int64_t start = Clamped(starts[row]);
      const int64_t from = start < 0 ? cutter.Length(texts[row]) + start : start - 1;
      const int64_t to = from + Clamped(counts[row]);
      out += cutter.Between(texts[row], std::min(from, to), std::max(from, to));
    });
  };
  return {{TypeId::kString}, kernel, [](std::span<const Bounds> arguments) {
            const Scalar first = Int256(1);
            return arguments[1].least == first && arguments[1].most == first &&
                   IsPrefixOfWholeCharacters(arguments);
          }};
}

// left and right. A count below 0 takes all but so many.
Function End(CallSite& call) {
  call.NeedText(0);
  call.NeedInteger(1);
  const bool is_left = call.name() == "left";
  const auto kernel = [is_left](Frame& frame) {
    const Texts texts(frame.arguments[0]);
    const Cutter cutter(frame.arguments[0]);
    const Numbers<int64_t> counts(frame.arguments[1]);
    return EachText(frame, [&](size_t row, TextOut& out) {
      const std::string_view text = texts[row];
      const int64_t count = Clamped(counts[row]);
      out += is_left ? cutter.Between(text, 0, count >= 0 ? count : cutter.Length(text) + count)
                     : cutter.Between(text, count >= 0 ? cutter.Length(text) - count : -count,
                                      INT32_MAX);
    });
  };
  return {{TypeId::kString}, kernel, is_left ? IsPrefixOfWholeCharacters : nullptr};
}

bool IsUnicodeSpace(std::string_view character) {
  if (character.size() == 1) return character[0] == ' ';
  utf8proc_int32_t code = 0;
  return utf8proc_iterate(AsBytes(character).data(), std::ssize(character), &code) > 0 &&
         utf8proc_category(code) == UTF8PROC_CATEGORY_ZS;
}

Function Trimmed(CallSite& call) {
  NeedTexts(call, call.size());
  const auto kernel = [front = call.name() != "rtrim",
                       back = call.name() != "ltrim"](Frame& frame) {
    const Texts texts(frame.arguments[0]);
    const Texts unwanted(frame.arguments.back());
    return EachText(frame, [&](size_t row, TextOut& out) {
      const auto goes = [&](std::string_view character) {
        return frame.arguments.size() == 1 ? IsUnicodeSpace(character)
                                           : unwanted[row].find(character) != kAbsent;
      };
      std::string_view text = texts[row];
      while (front && !text.empty()) {
        const size_t size = SizeOfCharacters(text, 1);
        if (!goes(text.substr(0, size))) break;
        text.remove_prefix(size);
      }
      while (back && !text.empty()) {
        size_t start = text.size() - 1;
        while (start > 0 && IsUtf8Continuation(text[start])) --start;
        if (!goes(text.substr(start))) break;
        text = text.substr(0, start);
      }
      out += text;
    });
  };
  return {{TypeId::kString}, kernel};
}

// || is null if either side is. concat and concat_ws pass over nulls.
Function Concatenation(CallSite& call) {
  for (size_t i = 0; i < call.size(); ++i) {
    if (IsNested(call.family(i))) call.Refuse(i, "a value that is not nested");
    call.Convert(i, {TypeId::kString});
  }
  const auto kernel = [has_separator = call.name() == "concat_ws"](Frame& frame) {
    const std::span<const Column> parts = frame.arguments;
    const std::vector<Texts> texts(parts.begin(), parts.end());
    const auto is_valid = [&](size_t part, size_t row) { return IsValidAt(parts[part], row); };
    Column joined = EachText(frame, [&](size_t row, TextOut& out) {
      bool is_first = true;
      for (size_t part = has_separator ? 1 : 0; part < parts.size(); ++part) {
        if (!is_valid(part, row)) continue;
        if (has_separator && !std::exchange(is_first, false)) out += texts[0][row];
        out += texts[part][row];
      }
    });
    if (has_separator && parts[0].null_count > 0)
      joined.SetValidity(Bitmap::Where(frame.rows, [&](size_t row) { return is_valid(0, row); }));
    return joined;
  };
  return {.type = {TypeId::kString}, .kernel = kernel, .sees_nulls = call.name() != "||"};
}

Function Replacement(CallSite& call) {
  NeedTexts(call, 3);
  return {{TypeId::kString}, [](Frame& frame) {
            const Texts texts(frame.arguments[0]);
            const Texts olds(frame.arguments[1]);
            const Texts news(frame.arguments[2]);
            Seeker seeker(frame.arguments[0], frame.arguments[1]);
            return EachText(frame, [&](size_t row, TextOut& out) {
              std::string_view rest = texts[row];
              const std::string_view old = olds[row];
              for (size_t at = 0; !old.empty() && (at = seeker.Find(rest, old)) != kAbsent;) {
                out += rest.substr(0, at);
                out += news[row];
                rest.remove_prefix(at + old.size());
              }
              out += rest;
            });
          }};
}

// Parts count from 1, or back from -1. The separator must not be empty.
std::string_view PartOf(std::string_view text, std::string_view separator, int64_t part,
                        Seeker& seeker) {
  if (part < 0) {
    part += 2;
    for (size_t at = 0; (at = text.find(separator, at)) != kAbsent; at += separator.size()) ++part;
  }
  for (; part > 1; --part) {
    const size_t at = seeker.Find(text, separator);
    if (at == kAbsent) return {};
    text.remove_prefix(at + separator.size());
  }
  return part == 1 ? text.substr(0, seeker.Find(text, separator)) : std::string_view();
}

Function SplitPart(CallSite& call) {
  NeedTexts(call, 2);
  call.NeedInteger(2);
  return {{TypeId::kString}, [](Frame& frame) {
            const Texts texts(frame.arguments[0]);
            const Texts separators(frame.arguments[1]);
            const Numbers<int64_t> parts(frame.arguments[2]);
            Seeker seeker(frame.arguments[0], frame.arguments[1]);
            return EachText(frame, [&](size_t row, TextOut& out) {
              const int64_t part = Clamped(parts[row]);
              if (!separators[row].empty())
                return out += PartOf(texts[row], separators[row], part, seeker);
              const Cutter cutter(texts[row]);
              const int64_t at = part < 0 ? cutter.Length(texts[row]) + part : part - 1;
              out += cutter.Between(texts[row], at, at + 1);
            });
          }};
}

Function Split(CallSite& call) {
  NeedTexts(call, 2);
  const auto kernel = [](Frame& frame) {
    const Texts texts(frame.arguments[0]);
    const Texts separators(frame.arguments[1]);
    ColumnBuilder parts({TypeId::kString});
    Buffer ends;
    *ends.Extend<int32_t>(1) = 0;
    for (size_t row = 0; row < frame.rows; ++row) {
      const std::string_view separator = separators[row];
      std::string_view rest = texts[row];
      for (bool goes_on = IsValidAt(frame.arguments[0], row) && IsValidAt(frame.arguments[1], row);
           goes_on;) {
        const size_t size = separator.empty() ? SizeOfCharacters(rest, 1) : rest.find(separator);
        parts.AppendBytes(rest.substr(0, size));
        goes_on = size < rest.size();
        if (goes_on) rest.remove_prefix(size + separator.size());
      }
      *ends.Extend<int32_t>(1) = CheckedOffset(parts.length());
    }
    return Column{.type = frame.type,
                  .length = frame.rows,
                  .values = std::move(ends),
                  .children = {std::move(parts).Finish()}};
  };
  return {ListType({"item", {TypeId::kString}}), kernel};
}

Function Position(CallSite& call) {
  NeedTexts(call, 2);
  return {{TypeId::kInt64}, [](Frame& frame) {
            const Texts texts(frame.arguments[0]);
            const Cutter cutter(frame.arguments[0]);
            const Texts parts(frame.arguments[1]);
            Seeker seeker(frame.arguments[0], frame.arguments[1]);
            return EachNumber<int64_t>(frame, [&](size_t row) {
              const size_t at = seeker.Find(texts[row], parts[row]);
              return at == kAbsent ? 0 : cutter.Length(texts[row].substr(0, at)) + 1;
            });
          }};
}

// Only for a part that is no constant. With one, these are tests, which can prune.
Function HasPartAt(CallSite& call) {
  NeedTexts(call, 2);
  const auto kernel = [at_start = call.name() == "starts_with",
                       at_end = call.name() == "ends_with"](Frame& frame) {
    const Texts texts(frame.arguments[0]);
    const Texts parts(frame.arguments[1]);
    return BoolColumn(Bitmap::Where(frame.rows, [&](size_t row) {
      return at_start ? texts[row].starts_with(parts[row])
             : at_end ? texts[row].ends_with(parts[row])
                      : texts[row].find(parts[row]) != kAbsent;
    }));
  };
  return {{TypeId::kBool}, kernel};
}

constexpr LibraryEntry kTextEntries[] = {
    {"length", 1, 1, Length},
    {"len", 1, 1, Length},
    {"char_length", 1, 1, Length},
    {"cardinality", 1, 1, Length},
    {"array_length", 1, 1, Length},
    {"lower", 1, 1, ChangeCase<LetterCase::kLower>},
    {"upper", 1, 1, ChangeCase<LetterCase::kUpper>},
    {"substr", 2, 3, Substring},
    {"substring", 2, 3, Substring},
    {"left", 2, 2, End},
    {"right", 2, 2, End},
    {"trim", 1, 2, Trimmed},
    {"ltrim", 1, 2, Trimmed},
    {"rtrim", 1, 2, Trimmed},
    {"||", 2, 2, Concatenation},
    {"concat", 1, SIZE_MAX, Concatenation},
    {"concat_ws", 2, SIZE_MAX, Concatenation},
    {"replace", 3, 3, Replacement},
    {"split_part", 3, 3, SplitPart},
    {"string_split", 2, 2, Split},
    {"str_split", 2, 2, Split},
    {"split", 2, 2, Split},
    {"strpos", 2, 2, Position},
    {"instr", 2, 2, Position},
    {"contains", 2, 2, HasPartAt},
    {"starts_with", 2, 2, HasPartAt},
    {"ends_with", 2, 2, HasPartAt},
};

}  // namespace

std::span<const LibraryEntry> TextEntries() { return kTextEntries; }

}  // namespace lakesift
