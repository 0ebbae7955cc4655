#pragma once

#include <span>
#include <string>

#include "expr/predicate.h"

// What binding makes of a value, and the rules by which values take each other's types.
namespace lakesift {

// A term; or else a constant, which compares by its exact value.
struct Operand {
  const Syntax* node;
  TermPtr term{};
  Value constant{};
  // Of a constant that was computed. One that was written has no type until it is used.
  TermPtr folded{};

  bool is_null() const { return term ? term->type.id == TypeId::kNull : constant.is_null(); }
  bool is_written() const { return !term && !folded; }
  // Null unless it is constant text.
  const std::string* text() const { return std::get_if<std::string>(&constant.data); }
  // With the type that it has alone.
  TermPtr AsTerm() const;
  DataType type() const { return AsTerm()->type; }
  std::string Describe() const;
};

TermPtr ConstantTerm(const Column& single);

// SQL's HUGEINT, as Arrow has it.
DataType HugeIntType();
// The narrowest decimal that holds every value of an integer or decimal type.
DataType AsDecimal(const DataType& exact);
// The type in which all of them can stand for one value. A written constant takes the others' type
// where it fits. Throws if there is none.
DataType CommonType(std::span<const Operand> operands, std::string_view use);

[[noreturn]] void FailType(const Syntax& node, const std::string& message);

// Runs `work`, and points any Error at `node`.
template <typename Work>
auto At(const Syntax& node, const Work& work) {
  try {
    return work();
  } catch (const Error& error) {
    FailAt(node, error.kind(), error.what());
  }
}

}  // namespace lakesift
