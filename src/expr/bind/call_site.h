#pragma once

#include <vector>

#include "column/type_traits.h"
#include "expr/bind/operand.h"
#include "expr/functions/function.h"

namespace lakesift {

class WarningLog;

// Makes terms, and folds those that read no column.
class TermMaker {
 public:
  // `warnings`, unless it is null, hears of constants for which a function has no result.
  explicit TermMaker(WarningLog* warnings) : warnings_(warnings) {}

  // Whether the calls that are made from now on are silent about their failures, as in TRY.
  bool is_quiet = false;

  Operand Make(const Syntax& node, Term term) const;
  Operand Call(const Syntax& node, std::string name, Function function,
               std::vector<TermPtr> inputs) const;
  // A constant that does not fit is an Error, unless this is quiet.
  Operand Cast(const Syntax& node, const Operand& input, const DataType& type) const;
  // A cast that nobody wrote.
  Operand Converted(const Operand& input, const DataType& type) const;

 private:
  WarningLog* warnings_;
};

// A call whose arguments have been bound, from which an entry of the library chooses a Function.
// Whatever finds an argument unfit throws an Error that points at it.
class CallSite {
 public:
  CallSite(const Syntax& node, std::vector<Operand> arguments, const TermMaker& maker)
      : node_(node), arguments_(std::move(arguments)), maker_(maker) {}

  const std::string& name() const { return node_.names[0]; }
  size_t size() const { return arguments_.size(); }
  std::vector<Operand>& arguments() { return arguments_; }
  const Operand& operator[](size_t i) const { return arguments_[i]; }
  DataType type(size_t i) const { return arguments_[i].type(); }
  Family family(size_t i) const { return FamilyOf(type(i)); }

  void Convert(size_t i, const DataType& type);
  // To their common type, which it returns.
  DataType ConvertAll();

  // Each of these checks an argument, and converts it to what kernels take.
  void NeedText(size_t i);
  void NeedInteger(size_t i);  // An int64.
  // An integer, a decimal128, a float32 or a float64. It returns which.
  DataType NeedNumber(size_t i);
  // A timestamp in microseconds or, where it has them and they are wanted, in nanoseconds.
  DataType NeedTimestamp(size_t i, bool keeps_nanos = false);

  std::string ConstantText(size_t i) const;
  int64_t ConstantInteger(size_t i);

  [[noreturn]] void Refuse(size_t i, std::string_view needs) const;
  // For a constant of the right type and the wrong value.
  [[noreturn]] void Reject(size_t i, const std::string& message) const;

 private:
  const Syntax& node_;
  std::vector<Operand> arguments_;
  const TermMaker& maker_;
};

}  // namespace lakesift
