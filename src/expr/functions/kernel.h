#pragma once

#include <string_view>

#include "column/numbers.h"
#include "expr/functions/function.h"

// The loops that most kernels are made of.
namespace lakesift {

inline bool IsValidAt(const Column& argument, size_t row) {
  return argument.IsValid(argument.length == 1 ? 0 : row);
}

// The values of a string argument. A constant has its value at every row.
class Texts {
 public:
  explicit Texts(const Column& column)
      : ends_(column.offsets()),
        text_(column.data.as<char>()),
        mask_(column.length == 1 ? 0 : SIZE_MAX) {}

  std::string_view operator[](size_t row) const {
    const int32_t* const ends = ends_ + (row & mask_);
    return {text_ + ends[0], static_cast<size_t>(ends[1] - ends[0])};
  }

 private:
  const int32_t* ends_;
  const char* text_;
  size_t mask_;
};

// The bytes of a string result, row after row.
class TextOut {
 public:
  void operator+=(std::string_view text) {
    if (!text.empty()) std::memcpy(bytes_.Extend(text.size()), text.data(), text.size());
  }
  size_t size() const { return bytes_.size(); }
  Bytes Finish() && { return std::move(bytes_); }

 private:
  Buffer bytes_;
};

// `compute(row, result)` returns whether there is a result. One that the type cannot hold is none.
template <typename T, typename Compute>
Column TryEachNumber(Frame& frame, Compute compute) {
  Buffer values(frame.rows * sizeof(T));
  frame.failed = Bitmap::Where(frame.rows, [&compute, out = values.as<T>()](size_t row) {
    T result{};
    const bool has_result = compute(row, result);
    out[row] = result;
    return !has_result;
  });
  return NumberColumn<T>(frame.type, std::move(values), frame.failed);
}

// `compute(row)` gives the result.
template <typename T, typename Compute>
Column EachNumber(Frame& frame, Compute compute) {
  Buffer values(frame.rows * sizeof(T));
  T* const out = values.as<T>();
  for (size_t row = 0, rows = frame.rows; row < rows; ++row) out[row] = compute(row);
  return NumberColumn<T>(frame.type, std::move(values), frame.failed);
}

// `write(row, out)` appends the result.
template <typename Write>
Column EachText(Frame& frame, Write write) {
  Buffer ends((frame.rows + 1) * sizeof(int32_t));
  ends.as<int32_t>()[0] = 0;
  TextOut out;
  for (size_t row = 0; row < frame.rows; ++row) {
    write(row, out);
    ends.as<int32_t>()[row + 1] = CheckedOffset(out.size());
  }
  return {.type = frame.type,
          .length = frame.rows,
          .values = std::move(ends),
          .data = std::move(out).Finish()};
}

}  // namespace lakesift
