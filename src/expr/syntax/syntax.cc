#include "expr/syntax/syntax.h"

#include <algorithm>
#include <optional>

#include "base/fail.h"
#include "base/text.h"

namespace lakesift {

using Kind = Syntax::Kind;

const char* SqlOf(CompareOp op) {
  constexpr const char* kOperators[] = {"=", "<>", "<", "<=", ">", ">="};
  return kOperators[static_cast<size_t>(op)];
}

CompareOp Mirrored(CompareOp op) {
  switch (op) {
    case CompareOp::kLess: return CompareOp::kGreater;
    case CompareOp::kLessEqual: return CompareOp::kGreaterEqual;
    case CompareOp::kGreater: return CompareOp::kLess;
    case CompareOp::kGreaterEqual: return CompareOp::kLessEqual;
    default: return op;
  }
}

SyntaxPtr MakeSyntax(Syntax node) {
  if (node.kind == Kind::kAnd || node.kind == Kind::kOr) {
    std::vector<SyntaxPtr> merged;
    for (SyntaxPtr& operand : node.operands) {
      if (operand->kind == node.kind) {
        merged.insert(merged.end(), operand->operands.begin(), operand->operands.end());
      } else {
        merged.push_back(std::move(operand));
      }
    }
    node.operands = std::move(merged);
  }
  node.depth = node.size = 1;
  for (const SyntaxPtr& operand : node.operands) {
    node.depth = std::max(node.depth, operand->depth + 1);
    node.size += operand->size;
  }
  if (node.depth > kMaxFilterDepth) {
    FailAt(node, ErrorKind::kInvalidArgument,
           fmt::format("the expression nests more than {} levels deep", kMaxFilterDepth));
  }
  return std::make_shared<const Syntax>(std::move(node));
}

SyntaxPtr MakeCall(const Syntax& at, std::string name, std::vector<SyntaxPtr> operands) {
  return MakeSyntax({.kind = Kind::kCall,
                     .operands = std::move(operands),
                     .names = {std::move(name)},
                     .source = at.source,
                     .position = at.position});
}

SyntaxPtr MakeLiteral(const Syntax& at, Value value) {
  return MakeSyntax({.value = std::move(value), .source = at.source, .position = at.position});
}

SyntaxPtr Rewritten(const SyntaxPtr& node, const std::function<SyntaxPtr(const Syntax&)>& replace) {
  if (SyntaxPtr replacement = replace(*node)) return replacement;
  std::optional<Syntax> copy;
  for (size_t i = 0; i < node->operands.size(); ++i) {
    SyntaxPtr operand = Rewritten(node->operands[i], replace);
    if (operand == node->operands[i]) continue;
    if (!copy) copy = *node;
    copy->operands[i] = std::move(operand);
  }
  return copy ? MakeSyntax(std::move(*copy)) : node;
}

bool HasPart(const Syntax& node, const std::function<bool(const Syntax&)>& test) {
  return test(node) || std::ranges::any_of(node.operands, [&](const SyntaxPtr& operand) {
           return HasPart(*operand, test);
         });
}

std::string WithCaret(std::string_view message, std::string_view source, size_t position) {
  constexpr size_t kContext = 60;
  size_t begin = position;
  size_t end = position;
  while (begin > 0 && source[begin - 1] != '\n' &&
         (position - begin < kContext || IsUtf8Continuation(source[begin])))
    --begin;
  while (end < source.size() && source[end] != '\n' &&
         (end - position < kContext || IsUtf8Continuation(source[end])))
    ++end;
  std::string line(source.substr(begin, end - begin));
  std::replace_if(line.begin(), line.end(), IsSpace, ' ');
  const std::string_view before = source.substr(begin, position - begin);
  const size_t column =
      before.size() - std::count_if(before.begin(), before.end(), IsUtf8Continuation);
  return fmt::format("{}\n  {}\n  {}^", message, line, std::string(column, ' '));
}

void FailAt(const Syntax& node, ErrorKind kind, const std::string& message) {
  throw Error(kind, node.source ? WithCaret(message, *node.source, node.position) : message);
}

}  // namespace lakesift
