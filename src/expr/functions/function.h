#pragma once

#include <functional>
#include <span>
#include <string>

#include "column/column.h"
#include "expr/prune/bounds.h"

namespace lakesift {

// What a kernel works on, once.
struct Frame {
  const DataType& type;  // Of the result.
  // None is coded. A constant has one row, which stands for all. Null rows hold any value, so a
  // kernel must be safe on all that the types can store.
  std::span<const Column> arguments;
  size_t rows;
  // The kernel may mark the rows that have no result. They become null, and are counted.
  Bitmap failed;
};

// A function for arguments of known types. Immutable, so any thread may use it.
struct Function {
  using OrderTest = std::function<bool(std::span<const Bounds> arguments)>;

  DataType type;  // Of the result. Plain.
  // Gives a column of the frame's rows. It need not make the result null where an argument is.
  std::function<Column(Frame&)> kernel;
  // Whether, within these bounds, the result only rises or only falls with each argument while the
  // others stay. The kernel then turns bounds into bounds. Every one has both ends. May be null.
  OrderTest keeps_order{};
  // What befell the rows that a kernel marks, such as "overflowed". Empty if it marks none.
  std::string failure{};
  // In place of `keeps_order`, for a function that knows better. May be null.
  std::function<Bounds(std::span<const Bounds> arguments)> prove{};
  // Whether it has a result where an argument is null. Its kernel then sets the validity.
  bool sees_nulls = false;
};

inline bool Always(std::span<const Bounds> /*arguments*/) { return true; }

// The result for each row of `arguments`, which are as in a Frame. Marks in `failed` the rows that
// are null because the kernel had no result.
Column Apply(const Function& function, std::span<const Column> arguments, size_t rows,
             Bitmap& failed);

// What holds of the results in rows whose arguments, of `types`, lie within `arguments`.
Bounds BoundsOfResult(const Function& function, std::span<const DataType* const> types,
                      std::span<const Bounds> arguments);

}  // namespace lakesift
