#pragma once

#include <functional>
#include <memory>
#include <string>
#include <vector>

#include "lakesift/error.h"
#include "lakesift/types.h"
#include "lakesift/value.h"

// An expression as it was written, before its names and types are known.
namespace lakesift {

inline constexpr size_t kMaxFilterDepth = 256;

enum class CompareOp : uint8_t { kEqual, kNotEqual, kLess, kLessEqual, kGreater, kGreaterEqual };

// The operator that holds with the two sides exchanged.
CompareOp Mirrored(CompareOp op);
// As standard SQL spells it.
const char* SqlOf(CompareOp op);

struct Syntax;
using SyntaxPtr = std::shared_ptr<const Syntax>;

struct Syntax {
  enum class Kind : uint8_t {
    kLiteral,
    kColumn,
    kAnd,
    kOr,
    kNot,
    kCompare,
    kIn,  // The first operand among the others.
    kIsNull,
    kDistinct,  // IS DISTINCT FROM.
    kLike,      // The text, the pattern and optionally the escape character.
    kILike,
    kCall,  // Of a function, or of an operator such as "+". Other forms have the names below.
    kCast,
  };

  Kind kind = Kind::kLiteral;
  std::vector<SyntaxPtr> operands{};
  Value value{};  // kLiteral.
  // The parts of a column's name, or the function's. Of casts, only TRY_CAST has one.
  std::vector<std::string> names{};
  CompareOp op = CompareOp::kEqual;  // kCompare.
  DataType type{};                   // kCast. Of a TIMESTAMPTZ literal, only the time zone is set.

  // The text that this was parsed from, if any, and the place in it.
  std::shared_ptr<const std::string> source{};
  size_t position = 0;
  size_t depth = 1;
  size_t size = 1;  // Its nodes. One that is shared counts each time.

  bool IsCall(std::string_view name) const { return kind == Kind::kCall && names[0] == name; }
};

inline constexpr const char* kCaseForm = "case";  // Conditions and values in turn, and then ELSE.
inline constexpr const char* kTupleForm = "row";
inline constexpr const char* kItemForm = "array_extract";  // x[i]
// An aggregate's name ends in this when it has DISTINCT.
inline constexpr std::string_view kDistinctSuffix = " distinct";

// Sharing lets a short text stand for a huge tree. It may repeat so many nodes beyond its own.
inline constexpr size_t kMostRepeatedNodes = 100'000;

// Completes a node: merges nested ANDs and ORs, and checks the depth.
SyntaxPtr MakeSyntax(Syntax node);

// A call that has the place of `at`.
SyntaxPtr MakeCall(const Syntax& at, std::string name, std::vector<SyntaxPtr> operands);
SyntaxPtr MakeLiteral(const Syntax& at, Value value);

// `node` with each part replaced for which `replace` gives something. Parts that stay are shared.
SyntaxPtr Rewritten(const SyntaxPtr& node, const std::function<SyntaxPtr(const Syntax&)>& replace);

// Whether `test` holds for `node` or for any part of it.
bool HasPart(const Syntax& node, const std::function<bool(const Syntax&)>& test);

// For people, long lists are cut short. Exact text parses back, and has every name in quotes.
enum class Spelling : uint8_t { kForPeople, kExact };
constexpr size_t MostItems(Spelling spelling) {
  return spelling == Spelling::kExact ? SIZE_MAX : 10;
}

// As SQL.
std::string ToString(const Syntax& node, Spelling spelling = Spelling::kForPeople);
// Exact text in which even a lone constant keeps its type.
std::string ToTypedString(const Syntax& node);
// What a column is called that has no AS.
std::string DefaultNameOf(const Syntax& node);

// `message`, then the line of `source` with a caret under `position`.
std::string WithCaret(std::string_view message, std::string_view source, size_t position);

// Throws an Error that points at `node` in its source, if it has one.
[[noreturn]] void FailAt(const Syntax& node, ErrorKind kind, const std::string& message);

}  // namespace lakesift
