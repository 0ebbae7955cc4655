#include "query/summary/accumulator.h"

#include <algorithm>
#include <cmath>
#include <numeric>

#include "base/memory_budget.h"
#include "base/runtime/tasks.h"
#include "column/builder.h"
#include "column/gather.h"
#include "column/numbers.h"
#include "column/type_traits.h"
#include "query/summary/value_index.h"

namespace lakesift {
namespace {

using Kind = Aggregate::Kind;
using GroupIds = std::span<const uint32_t>;

template <typename Visit>
void ForEachValid(const Column& values, size_t rows, const Visit& visit) {
  if (values.null_count > 0) return values.ValidRows().ForEachSet(visit);
  for (size_t row = 0; row < rows; ++row) visit(row);
}

// An accumulator whose state is a Cell for each group, which starts as zeros.
template <typename Cell>
class WithCells : public Accumulator {
 public:
  size_t ByteSize() const override { return cells_.size(); }

  void Grow(size_t groups) override {
    const size_t more = groups * sizeof(Cell) - cells_.size();
    std::memset(cells_.Extend(more), 0, more);
  }

 protected:
  Cell* cells() { return cells_.as<Cell>(); }
  const Cell* cells() const { return cells_.as<Cell>(); }
  static const Cell* CellsOf(const Accumulator& other) {
    return static_cast<const WithCells&>(other).cells();
  }

  // `result(cell, value)` returns whether there is one. Those that `type` cannot hold are counted.
  template <typename T, typename Result>
  Column ColumnOf(const DataType& type, RowRange groups, uint64_t& misfits,
                  const Result& result) const {
    Buffer values(groups.size() * sizeof(T));
    Bitmap valid = Bitmap::Where(groups.size(), [&](size_t i) {
      return result(cells()[groups.begin + i], values.as<T>()[i] = 0);
    });
    Bitmap fits(groups.size(), false);
    Column column = NumberColumn<T>(type, std::move(values), fits);
    misfits += (fits &= valid).Count();
    fits.Flip();
    column.SetValidity(std::move(valid &= fits));
    return column;
  }

 private:
  Buffer cells_;
};

class Count : public WithCells<int64_t> {
 public:
  explicit Count(bool has_keys) : has_keys_(has_keys) {}

  void Add(const Column& values, GroupIds groups, uint64_t weight) override {
    int64_t* const counts = cells();
    if (has_keys_) {
      ForEachValid(values, groups.size(), [=](size_t row) { counts[groups[row]] += weight; });
    } else {
      counts[0] += (groups.size() - values.null_count) * weight;
    }
  }

  void Merge(const Accumulator& other, GroupIds groups) override {
    for (size_t i = 0; i < groups.size(); ++i) cells()[groups[i]] += CellsOf(other)[i];
  }

  Column Results(RowRange groups, uint64_t& overflows) const override {
    return ColumnOf<int64_t>({TypeId::kInt64}, groups, overflows,
                             [](int64_t count, int64_t& value) {
                               value = count;
                               return true;
                             });
  }

 protected:
  const bool has_keys_;
};

// Values are numbered, and a group counts one when it first has it. Each value has a bit for each
// of the first groups. Later groups make pairs of their number and its, which are hashed.
class CountDistinct final : public Count {
 public:
  CountDistinct(const DataType& type, bool has_keys) : Count(has_keys), values_(type) {}

  size_t ByteSize() const override {
    return Count::ByteSize() + values_.ByteSize() + bits_.size() + pairs_.ByteSize();
  }

  void Add(const Column& values, GroupIds groups, uint64_t /*weight*/) override {
    Buffer ids(groups.size() * sizeof(uint32_t));
    Number(values, ids.as<uint32_t>());
    if (has_keys_) Mark(groups, {ids.as<uint32_t>(), groups.size()});
  }

  void Merge(const Accumulator& accumulator, GroupIds groups) override {
    constexpr size_t kSlice = 16'384;
    const auto& other = static_cast<const CountDistinct&>(accumulator);
    Buffer renumbered(other.values_.size() * sizeof(uint32_t));
    auto* const ids = renumbered.as<uint32_t>();
    std::iota(ids, ids + other.values_.size(), 0);
    std::vector<uint32_t> owners;
    std::vector<uint32_t> owned;
    const auto add = [&](size_t group, size_t value) {
      owners.push_back(groups[group]);
      owned.push_back(ids[value]);
      if (owners.size() < kSlice) return;
      CheckCancelled();
      Mark(owners, owned);
      owners.clear();
      owned.clear();
    };
    for (size_t first = 1; first < other.values_.size(); first += kSlice) {
      CheckCancelled();
      const size_t count = std::min(kSlice, other.values_.size() - first);
      Number(other.values_.ValuesOf({ids + first, count}), ids + first);
    }
    ForEachSetBit(other.bits_.as<uint64_t>(), 8 * other.bits_.size(),
                  [&](size_t bit) { add(bit % kFirstGroups, bit / kFirstGroups); });
    for (size_t id = 0; id < other.pairs_.size(); ++id)
      add(other.pairs_[id] >> 32, static_cast<uint32_t>(other.pairs_[id]));
    Mark(owners, owned);
  }

 private:
  static constexpr size_t kFirstGroups = 64;

  void Number(const Column& values, uint32_t* ids) {
    values_.Number(values, ids);
    if (has_keys_) {
      const size_t more = values_.size() * sizeof(uint64_t) - bits_.size();
      std::memset(bits_.Extend(more), 0, more);
    } else {
      cells()[0] = static_cast<int64_t>(values_.size()) - 1;
    }
  }

  void Mark(GroupIds groups, std::span<const uint32_t> ids) {
    auto* const bits = bits_.as<uint64_t>();
    int64_t* const counts = cells();
    Buffer later(ids.size() * sizeof(uint64_t));
    size_t later_count = 0;
    for (size_t row = 0; row < ids.size(); ++row) {
      const uint32_t group = groups[row];
      if (ids[row] == 0) continue;
      if (group < kFirstGroups) {
        counts[group] += static_cast<int64_t>(~bits[ids[row]] >> group & 1);
        bits[ids[row]] |= uint64_t{1} << group;
      } else {
        later.as<uint64_t>()[later_count++] = uint64_t{group} << 32 | ids[row];
      }
    }
    Buffer unused(later_count * sizeof(uint32_t));
    const size_t known = pairs_.size();
    pairs_.AddAll(later.as<uint64_t>(), later_count, unused.as<uint32_t>());
    for (size_t id = known; id < pairs_.size(); ++id) ++counts[pairs_[id] >> 32];
  }

  ValueIndex values_;
  Buffer bits_;
  WordIndex pairs_;
};

template <typename T>
struct Best {
  T value;
  bool is_set;
};

// NaN is above every number.
template <typename T>
bool IsBelow(const T& a, const T& b) {
  if constexpr (std::is_same_v<T, double>) return a < b || (std::isnan(b) && !std::isnan(a));
  return a < b;
}

template <typename T>
class ExtremeNumber final : public WithCells<Best<T>> {
 public:
  ExtremeNumber(DataType type, bool is_max) : type_(std::move(type)), is_max_(is_max) {}

  void Add(const Column& values, GroupIds groups, uint64_t /*weight*/) override {
    const Numbers<T> numbers(values);
    ForEachValid(values, groups.size(), [&, best = this->cells(), is_max = is_max_](size_t row) {
      Offer(numbers[row], is_max, best[groups[row]]);
    });
  }

  void Merge(const Accumulator& other, GroupIds groups) override {
    for (size_t i = 0; i < groups.size(); ++i) {
      const Best<T>& theirs = this->CellsOf(other)[i];
      if (theirs.is_set) Offer(theirs.value, is_max_, this->cells()[groups[i]]);
    }
  }

  Column Results(RowRange groups, uint64_t& overflows) const override {
    return this->template ColumnOf<T>(type_, groups, overflows, [](const Best<T>& best, T& value) {
      value = best.value;
      return best.is_set;
    });
  }

 private:
  static void Offer(T value, bool is_max, Best<T>& best) {
    if (!best.is_set || (is_max ? IsBelow(best.value, value) : IsBelow(value, best.value)))
      best = {value, true};
    // The zeros are equal, so the order of the threads would otherwise choose between them.
    if constexpr (std::is_floating_point_v<T>) {
      if (value == 0 && best.value == 0 && std::signbit(value) != is_max) best.value = value;
    }
  }

  DataType type_;
  bool is_max_;
};

// Of bytes, and of the widest decimals.
class ExtremeScalar final : public Accumulator {
 public:
  ExtremeScalar(DataType type, bool is_max) : type_(std::move(type)), is_max_(is_max) {}

  size_t ByteSize() const override { return best_.capacity() * sizeof(best_[0]) + text_bytes_; }

  void Grow(size_t groups) override {
    if (groups > best_.capacity()) {
      charge_.RaiseTo(2 * groups * sizeof(best_[0]) + text_bytes_);
      best_.reserve(2 * groups);
    }
    best_.resize(groups);
  }

  void Add(const Column& values, GroupIds groups, uint64_t /*weight*/) override {
    const Column flat = Decoded(values);
    const bool is_bytes = FamilyOf(type_) == Family::kBytes;
    ForEachValid(flat, groups.size(), [&](size_t row) {
      std::optional<Scalar>& best = best_[groups[row]];
      // Most lose, and need not be copied.
      if (is_bytes && best) {
        const int order = flat.BytesAt(row).compare(std::get<std::string>(*best));
        if (is_max_ ? order <= 0 : order >= 0) return;
      }
      Offer(ScalarAt(flat, row), best);
    });
  }

  void Merge(const Accumulator& other, GroupIds groups) override {
    for (size_t i = 0; i < groups.size(); ++i) {
      if (const auto& theirs = static_cast<const ExtremeScalar&>(other).best_[i])
        Offer(*theirs, best_[groups[i]]);
    }
  }

  Column Results(RowRange groups, uint64_t& /*overflows*/) const override {
    ColumnBuilder values(type_);
    for (const auto& best : std::span(best_).subspan(groups.begin, groups.size()))
      best ? values.Append(*best) : values.AppendNull();
    return std::move(values).Finish();
  }

 private:
  static size_t TextSize(const Scalar& value) {
    const auto* const text = std::get_if<std::string>(&value);
    return text != nullptr ? text->size() : 0;
  }

  void Offer(Scalar value, std::optional<Scalar>& best) {
    if (best && (is_max_ ? value <= *best : value >= *best)) return;
    text_bytes_ += TextSize(value) - (best ? TextSize(*best) : 0);
    charge_.RaiseTo(ByteSize());
    best = std::move(value);
  }

  DataType type_;
  bool is_max_;
  std::vector<std::optional<Scalar>> best_;
  size_t text_bytes_ = 0;
  MemoryCharge charge_;
};

struct FloatTotal {
  double sum;
  int64_t count;
};

class FloatSum final : public WithCells<FloatTotal> {
 public:
  explicit FloatSum(bool averages) : averages_(averages) {}

  void Add(const Column& values, GroupIds groups, uint64_t /*weight*/) override {
    const Numbers<double> numbers(values);
    ForEachValid(values, groups.size(), [&, totals = cells()](size_t row) {
      totals[groups[row]].sum += numbers[row];
      ++totals[groups[row]].count;
    });
  }

  void Merge(const Accumulator& other, GroupIds groups) override {
    for (size_t i = 0; i < groups.size(); ++i) {
      cells()[groups[i]].sum += CellsOf(other)[i].sum;
      cells()[groups[i]].count += CellsOf(other)[i].count;
    }
  }

  Column Results(RowRange groups, uint64_t& overflows) const override {
    return ColumnOf<double>(
        {TypeId::kFloat64}, groups, overflows, [&](const FloatTotal& total, double& value) {
          if (total.count > 0)
            value = averages_ ? total.sum / static_cast<double>(total.count) : total.sum;
          return total.count > 0;
        });
  }

 private:
  bool averages_;
};

// Exact, so whether it overflows does not depend on the order of the rows.
struct WholeTotal {
  Int128 sum;
  int64_t wraps;  // Each is worth 2^128.
  int64_t count;

  void Add(Int128 value) {
    if (!CheckedAdd(sum, value, sum)) wraps += value < 0 ? -1 : 1;
  }
};

class WholeSum final : public WithCells<WholeTotal> {
 public:
  explicit WholeSum(const Aggregate& aggregate) : aggregate_(aggregate) {}

  void Add(const Column& values, GroupIds groups, uint64_t /*weight*/) override {
    WholeTotal* const totals = cells();
    if (FitsInt64(values.type)) {
      const Numbers<int64_t> numbers(values);
      return ForEachValid(values, groups.size(), [&](size_t row) {
        totals[groups[row]].sum += numbers[row];
        ++totals[groups[row]].count;
      });
    }
    const Numbers<Int128> numbers(values);
    ForEachValid(values, groups.size(), [&](size_t row) {
      totals[groups[row]].Add(numbers[row]);
      ++totals[groups[row]].count;
    });
  }

  void Merge(const Accumulator& other, GroupIds groups) override {
    for (size_t i = 0; i < groups.size(); ++i) {
      WholeTotal& total = cells()[groups[i]];
      total.Add(CellsOf(other)[i].sum);
      total.wraps += CellsOf(other)[i].wraps;
      total.count += CellsOf(other)[i].count;
    }
  }

  Column Results(RowRange groups, uint64_t& overflows) const override {
    if (aggregate_.type.id == TypeId::kFloat64) {
      const auto unit = static_cast<long double>(WidePowerOfTen(aggregate_.input_type.scale));
      return ColumnOf<double>(
          aggregate_.type, groups, overflows, [&](const WholeTotal& total, double& mean) {
            const long double sum = static_cast<long double>(total.sum) + 0x1p128L * total.wraps;
            if (total.count > 0) mean = static_cast<double>(sum / (unit * total.count));
            return total.count > 0;
          });
    }
    return ColumnOf<Int128>(
        aggregate_.type, groups, overflows, [&](const WholeTotal& total, Int128& value) {
          if (total.count == 0) return false;
          overflows += total.wraps != 0 ? 1 : 0;
          value = aggregate_.kind == Kind::kSum ? total.sum
                                                : RoundDivided<Int128>(total.sum, total.count);
          return total.wraps == 0;
        });
  }

 private:
  const Aggregate& aggregate_;
};

std::unique_ptr<Accumulator> MakeExtreme(const DataType& type, bool is_max) {
  const Family family = FamilyOf(type);
  if (family == Family::kFloat) return std::make_unique<ExtremeNumber<double>>(type, is_max);
  if (!IsWhole(family) || WidthOf(type) > 16) return std::make_unique<ExtremeScalar>(type, is_max);
  if (FitsInt64(type)) return std::make_unique<ExtremeNumber<int64_t>>(type, is_max);
  return std::make_unique<ExtremeNumber<Int128>>(type, is_max);
}

}  // namespace

std::unique_ptr<Accumulator> MakeAccumulator(const Aggregate& aggregate, bool has_keys) {
  switch (aggregate.kind) {
    case Kind::kCountRows:
    case Kind::kCount: return std::make_unique<Count>(has_keys);
    case Kind::kCountDistinct:
      return std::make_unique<CountDistinct>(aggregate.input_type, has_keys);
    case Kind::kMin:
    case Kind::kMax: return MakeExtreme(aggregate.type, aggregate.kind == Kind::kMax);
    default: break;
  }
  if (FamilyOf(aggregate.input_type) == Family::kFloat)
    return std::make_unique<FloatSum>(aggregate.kind == Kind::kAverage);
  return std::make_unique<WholeSum>(aggregate);
}

}  // namespace lakesift
