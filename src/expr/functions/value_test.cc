#include "expr/functions/value_test.h"

#include <algorithm>
#include <cmath>
#include <limits>

#include "column/hash_index.h"
#include "column/numbers.h"
#include "column/type_traits.h"
#include "expr/functions/test_form.h"
#include "expr/functions/word_set.h"
#include "simd/kernels.h"

namespace lakesift {
namespace {

using MaybeScalar = std::optional<Scalar>;

constexpr double kInfinity = std::numeric_limits<double>::infinity();

// What the storage of a whole type can hold, whatever its declared precision.
WholeRange StorableRange(const DataType& type) {
  if (!IsDecimal(type.id)) return RangeOf(type);
  if (WidthOf(type) == 32) return {-Int256::Huge(), Int256::Huge()};
  const auto most = static_cast<Int128>((UInt128{1} << (8 * WidthOf(type) - 1)) - 1);
  return {-most - 1, most};
}

Bitmap MarkWholes(const Column& column, const Int256& low, const Int256& high) {
  const size_t width = WidthOf(column.type);
  const size_t count = column.length;
  if (column.type.id == TypeId::kBool) {
    if (low != high) return {count, true};
    Bitmap marks = Bitmap::CopyOf(column.values.data(), 0, count);
    if (low == 0) marks.Flip();
    return marks;
  }
  if (width <= 8) {
    return Bitmap::Filled(count, [&](uint64_t* mask) {
      simd::MarkInRange(column.values.data(), width, count, low.ToInt64(), (high - low).ToInt64(),
                        mask);
    });
  }
  if (width == 16) {
    return Bitmap::Filled(count, [&](uint64_t* mask) {
      simd::MarkWideInRange(column.values.data(), count, low.ToInt128(), (high - low).ToInt128(),
                            mask);
    });
  }
  return Bitmap::Where(count, [&](size_t i) {
    const Int256 value = WholeAt(column, i);
    return low <= value && value <= high;
  });
}

Bitmap MarkReals(const Column& column, double low, double high) {
  const size_t count = column.length;
  return Bitmap::Filled(count, [&](uint64_t* mask) {
    if (column.type.id == TypeId::kFloat64) {
      simd::MarkDoubles(column.values.as<double>(), count, low, high, mask);
    } else if (column.type.id == TypeId::kFloat32) {
      simd::MarkFloats(column.values.as<float>(), count, static_cast<float>(low),
                       static_cast<float>(high), mask);
    } else {
      MarkWhere(count, mask,
                [&](size_t i) { return low <= FloatAt(column, i) && FloatAt(column, i) <= high; });
    }
  });
}

// Numbers from `low` to `high`, both of which the type can store.
class NumberRange final : public DescribedTest {
 public:
  NumberRange(Scalar low, Scalar high) : low_(std::move(low)), high_(std::move(high)) {}

  Bitmap Mark(const Column& values) const override {
    if (const auto* low = std::get_if<Int256>(&low_))
      return MarkWholes(values, *low, std::get<Int256>(high_));
    return MarkReals(values, std::get<double>(low_), std::get<double>(high_));
  }

  Verdict Judge(const MaybeScalar& least, const MaybeScalar& most) const override {
    return {!(least && *least > high_) && !(most && *most < low_),
            !(least && most && *least >= low_ && *most <= high_)};
  }

  std::optional<TestForm> form() const override {
    return TestForm{TestForm::Kind::kClosedRange, {low_, high_}};
  }

 private:
  Scalar low_;
  Scalar high_;
};

// Bytes from `low` up to, but not including, `limit`.
class BytesRange final : public DescribedTest {
 public:
  BytesRange(std::string low, std::optional<std::string> limit)
      : low_(std::move(low)), limit_(std::move(limit)) {}

  Bitmap Mark(const Column& values) const override {
    return Bitmap::Where(values.length, [&](size_t i) {
      return !Below(values.BytesAt(i)) && !Above(values.BytesAt(i));
    });
  }

  Verdict Judge(const MaybeScalar& least, const MaybeScalar& most) const override {
    const std::string_view first = least ? std::string_view{std::get<std::string>(*least)} : "";
    if (!most) return {!Above(first), Below(first) || limit_.has_value()};
    const auto& last = std::get<std::string>(*most);
    return {!Above(first) && !Below(last), Below(first) || Above(last)};
  }

  std::optional<TestForm> form() const override {
    TestForm range{TestForm::Kind::kOpenRange, {low_}};
    if (limit_) range.constants.emplace_back(*limit_);
    return range;
  }

 private:
  bool Below(std::string_view value) const { return value < low_; }
  bool Above(std::string_view value) const { return limit_ && value >= *limit_; }

  std::string low_;
  std::optional<std::string> limit_;
};

// One of a list of values, all of which the type can store.
class Membership final : public DescribedTest {
 public:
  Membership(const DataType& type, std::vector<Scalar> points)
      : points_(Ascending(type, std::move(points))) {
    if (points_.size() <= kFewPoints) return;
    if (FamilyOf(type) == Family::kBytes) {
      BytesIndex& strings = strings_.emplace();
      for (const Scalar& point : points_) strings.Add(std::get<std::string>(point));
    } else if (IsWhole(FamilyOf(type)) && WidthOf(type) <= 8) {
      std::vector<uint64_t> words;
      for (const Scalar& point : points_) words.push_back(std::get<Int256>(point).ToInt64());
      words_.emplace(words);
    }
  }

  Bitmap Mark(const Column& values) const override {
    if (points_.size() <= kFewPoints) {
      Bitmap marks(values.length, false);
      for (const Scalar& point : points_) marks |= MarkEqual(values, point);
      return marks;
    }
    if (strings_) {
      return Bitmap::Where(values.length, [&values, &strings = *strings_](size_t i) {
        return strings.Find(values.BytesAt(i), HashOfBytes(values.BytesAt(i))) != kNoId;
      });
    }
    if (words_) return words_->Mark(Numbers<int64_t>(values).bytes().as<uint64_t>(), values.length);
    return Bitmap::Where(values.length, [&](size_t i) {
      const Scalar value = ScalarAt(values, i);
      const auto found = std::lower_bound(points_.begin(), points_.end(), value);
      return found != points_.end() && *found == value;
    });
  }

  Verdict Judge(const MaybeScalar& least, const MaybeScalar& most) const override {
    const auto first =
        least ? std::lower_bound(points_.begin(), points_.end(), *least) : points_.begin();
    const bool any_inside = first != points_.end() && !(most && *first > *most);
    return {any_inside, !(any_inside && least && least == most)};
  }

  std::span<const Scalar> points() const override { return points_; }
  std::optional<TestForm> form() const override {
    return TestForm{TestForm::Kind::kMember, points_};
  }

 private:
  // Up to this many, one vector pass for each beats hashing.
  static constexpr size_t kFewPoints = 8;

  // Each once.
  static std::vector<Scalar> Ascending(const DataType& type, std::vector<Scalar> points) {
    if (IsWhole(FamilyOf(type)) && FitsInt64(type)) {
      std::vector<int64_t> numbers;
      for (const Scalar& point : points) numbers.push_back(std::get<Int256>(point).ToInt64());
      if (!std::ranges::is_sorted(numbers)) std::ranges::sort(numbers);
      std::ranges::transform(numbers, points.begin(), [](int64_t n) { return Int256(n); });
    } else {
      std::sort(points.begin(), points.end());
    }
    points.erase(std::unique(points.begin(), points.end()), points.end());
    return points;
  }

  static Bitmap MarkEqual(const Column& values, const Scalar& point) {
    const auto* bytes = std::get_if<std::string>(&point);
    if (bytes == nullptr) return NumberRange(point, point).Mark(values);
    return Bitmap::Where(values.length, [&](size_t i) { return values.BytesAt(i) == *bytes; });
  }

  std::vector<Scalar> points_;
  std::optional<BytesIndex> strings_;
  std::optional<WordSet> words_;
};

class IsNan final : public DescribedTest {
 public:
  Bitmap Mark(const Column& values) const override {
    Bitmap numbers = MarkReals(values, -kInfinity, kInfinity);
    numbers.Flip();
    return numbers;
  }
  Verdict Judge(const MaybeScalar& /*least*/, const MaybeScalar& /*most*/) const override {
    return {false, true};
  }
  bool passes_nan() const override { return true; }
  std::optional<TestForm> form() const override { return TestForm{TestForm::Kind::kNan}; }
};

ValueTestPtr NothingPasses(const DataType& type) { return MembershipTest(type, {}); }

bool IsLess(CompareOp op) { return op == CompareOp::kLess || op == CompareOp::kLessEqual; }
bool IsStrict(CompareOp op) { return op == CompareOp::kLess || op == CompareOp::kGreater; }

ValueTestPtr CompareWholes(const DataType& type, CompareOp op, const Int256& floor, bool exact) {
  WholeRange range = StorableRange(type);
  if (IsLess(op)) {
    range.most = std::min(range.most, floor - (exact && IsStrict(op) ? 1 : 0));
  } else {
    range.least = std::max(range.least, floor + (exact && !IsStrict(op) ? 0 : 1));
  }
  if (range.least > range.most) return NothingPasses(type);
  return std::make_shared<NumberRange>(range.least, range.most);
}

ValueTestPtr CompareFloats(const DataType& type, CompareOp op, double constant) {
  const double far_end = IsLess(op) ? -kInfinity : kInfinity;
  if (IsStrict(op)) {
    if (constant == far_end) return NothingPasses(type);
    constant = type.id == TypeId::kFloat32
                   ? std::nextafter(static_cast<float>(constant), static_cast<float>(far_end))
                   : std::nextafter(constant, far_end);
  }
  return std::make_shared<NumberRange>(std::min(constant, far_end), std::max(constant, far_end));
}

ValueTestPtr CompareBytes(CompareOp op, std::string constant) {
  // Appending a zero byte gives the very next value.
  if (op == CompareOp::kLessEqual || op == CompareOp::kGreater) constant += '\0';
  if (IsLess(op)) return std::make_shared<BytesRange>("", std::move(constant));
  return std::make_shared<BytesRange>(std::move(constant), std::nullopt);
}

}  // namespace

ValueTestPtr ComparisonTest(const DataType& type, CompareOp op, const Placement& constant) {
  if (op == CompareOp::kEqual || constant.is_nan) return MembershipTest(type, {&constant, 1});
  if (const auto* whole = std::get_if<Int256>(&constant.floor))
    return CompareWholes(type, op, *whole, constant.exact);
  if (const auto* real = std::get_if<double>(&constant.floor))
    return CompareFloats(type, op, *real);
  return CompareBytes(op, std::get<std::string>(constant.floor));
}

ValueTestPtr MembershipTest(const DataType& type, std::span<const Placement> constants) {
  const WholeRange range = IsWhole(FamilyOf(type)) ? StorableRange(type) : WholeRange{};
  std::vector<Scalar> points;
  points.reserve(constants.size());
  for (const Placement& constant : constants) {
    const auto* whole = std::get_if<Int256>(&constant.floor);
    const bool storable = whole == nullptr || (*whole >= range.least && *whole <= range.most);
    if (constant.exact && !constant.is_nan && storable) points.push_back(constant.floor);
  }
  return std::make_shared<Membership>(type, std::move(points));
}

ValueTestPtr PrefixTest(const std::string& prefix) {
  std::string limit = prefix;
  while (limit.ends_with('\xFF')) limit.pop_back();
  if (limit.empty()) return std::make_shared<BytesRange>(prefix, std::nullopt);
  limit.back() = static_cast<char>(static_cast<uint8_t>(limit.back()) + 1);
  return std::make_shared<BytesRange>(prefix, std::move(limit));
}

ValueTestPtr NanTest() { return std::make_shared<IsNan>(); }

}  // namespace lakesift
