#include "format/csv/field_converter.h"

#include <algorithm>
#include <cmath>

#include "base/text.h"
#include "column/builder.h"
#include "column/text/parse_value.h"
#include "column/text/utf8.h"
#include "column/type_traits.h"
#include "expr/functions/cast.h"
#include "format/csv/quick_moments.h"
#include "format/csv/spelling.h"
#include "format/quick_values.h"
#include "format/type_guess.h"

namespace lakesift::csv {
namespace {

// The general rules for the values of one column that is not text.
class ValueRules {
 public:
  ValueRules(const TextLayout& layout, size_t field)
      : layout_(layout),
        dialect_(Dialect::Of(layout.options)),
        column_(layout.schema.fields[field]),
        origin_(layout.OriginOf(field)),
        is_declared_(layout.declared[field]) {}

  const DataType& type() const { return column_.type; }

  // Nothing for a null, and for a misfit, which is added to `faults`.
  std::optional<Scalar> Read(std::string_view field, uint64_t row, std::vector<Fault>& faults) {
    const std::string_view text = Trim(Unquote(field, dialect_, scratch_).text);
    if (text.empty() || IsListedNull(text)) return std::nullopt;
    std::optional<Scalar> value = Parse(text);
    if (!value && !(layout_.takes_common_nulls && IsCommonNull(text))) {
      faults.push_back({row, MisfitReason(column_.name, text, type(), origin_)});
    }
    return value;
  }

 private:
  bool IsListedNull(std::string_view text) const {
    const auto& nulls = layout_.options.null_values;
    return nulls && std::find(nulls->begin(), nulls->end(), text) != nulls->end();
  }

  std::optional<Scalar> CastFrom(std::string_view plain) const {
    return CastScalar(std::string(plain), text_type_, type(), CastMode::kExact);
  }

  std::optional<Scalar> Parse(std::string_view text) const {
    switch (FamilyOf(type())) {
      case Family::kNull: return std::nullopt;
      case Family::kBool:
        if (const auto truth = ReadTruth(text)) return Int256(truth->value ? 1 : 0);
        return is_declared_ ? CastFrom(text) : std::nullopt;
      case Family::kExact: return ParseNumber(text);
      case Family::kFloat: return IsFloatWord(text) ? CastFrom(text) : ParseNumber(text);
      case Family::kInstant:
      case Family::kTime: {
        const std::string iso =
            ReadMoment(text, layout_.options.date_order).value_or(std::string(text));
        return is_declared_ || IsoKeepsMeaning(iso, type()) ? CastFrom(iso) : std::nullopt;
      }
      default: return CastFrom(text);
    }
  }

  std::optional<Scalar> ParseNumber(std::string_view text) const {
    const auto number = ReadNumber(text, layout_.options.decimal.value_or('.'));
    if (!number || (number->is_code && !is_declared_)) return std::nullopt;
    if (!number->thousands.empty() && number->thousands != layout_.options.thousands)
      return std::nullopt;
    if (FamilyOf(type()) == Family::kExact) return CastFrom(number->plain);
    const auto real = ParseFloat(number->plain, type().id);
    if (!real || std::isinf(*real)) return std::nullopt;
    if (number->is_whole && !is_declared_ && !FitsInferredFloat(number->plain)) return std::nullopt;
    return *real;
  }

  const TextLayout& layout_;
  const Dialect dialect_;
  const Field& column_;
  const TypeOrigin origin_;
  const bool is_declared_;
  const DataType text_type_{TypeId::kString};
  std::string scratch_;
};

class GeneralConverter final : public FieldConverter {
 public:
  GeneralConverter(const TextLayout& layout, size_t field)
      : rules_(layout, field), field_(field), builder_(rules_.type()) {}

  void Append(const FieldTile& tile, std::vector<Fault>& faults) override {
    for (size_t i = 0; i < tile.rows.size(); ++i) {
      const auto value = rules_.Read(tile.At(i, field_), tile.rows[i], faults);
      value ? builder_.Append(*value) : builder_.AppendNull();
    }
  }

  Column Finish() override { return std::move(builder_).Finish(); }

 private:
  ValueRules rules_;
  size_t field_;
  ColumnBuilder builder_;
};

void SetNulls(Bitmap nulls, Column& column) {
  nulls.Flip();
  column.SetValidity(std::move(nulls));
}

// Tries `quick(text, value)` on each field before the general rules.
template <typename T, typename Quick>
class QuickConverter final : public FieldConverter {
 public:
  QuickConverter(const TextLayout& layout, size_t field, size_t rows, Quick quick)
      : rules_(layout, field),
        field_(field),
        quote_(Dialect::Of(layout.options).quote),
        quick_(quick),
        values_(rows * sizeof(T)),
        nulls_(rows, false) {}

  void Append(const FieldTile& tile, std::vector<Fault>& faults) override {
    const FieldTile fields = tile;  // A copy, which stores to `out` cannot alias.
    const size_t field = field_;
    T* const out = values_.as<T>() + length_;
    for (size_t i = 0; i < fields.rows.size(); ++i) {
      if (quick_(fields.At(i, field), out[i])) [[likely]]
        continue;
      if (!ReadSlowly(fields.At(i, field), fields.rows[i], out[i], faults)) nulls_.Set(length_ + i);
    }
    length_ += fields.rows.size();
  }

  Column Finish() override {
    Column column{.type = rules_.type(), .length = length_, .values = std::move(values_)};
    SetNulls(std::move(nulls_), column);
    return column;
  }

 private:
  bool ReadSlowly(std::string_view field, uint64_t row, T& out, std::vector<Fault>& faults) {
    const bool is_quoted = field.size() > 2 && field.front() == quote_ && field.back() == quote_;
    if (is_quoted && quick_(field.substr(1, field.size() - 2), out)) return true;
    out = 0;
    const auto value = field.empty() ? std::nullopt : rules_.Read(field, row, faults);
    if (!value) return false;
    const auto* whole = std::get_if<Int256>(&*value);
    out = whole != nullptr ? static_cast<T>(whole->ToInt64())
                           : static_cast<T>(std::get<double>(*value));
    return true;
  }

  ValueRules rules_;
  size_t field_;
  char quote_;
  Quick quick_;
  Buffer values_;
  Bitmap nulls_;
  size_t length_ = 0;
};

class TextConverter final : public FieldConverter {
 public:
  TextConverter(const TextLayout& layout, const TextBlock& block, size_t field, size_t rows)
      : column_(layout.schema.fields[field]),
        dialect_(Dialect::Of(layout.options)),
        null_values_(layout.options.null_values.value_or(std::vector<std::string>())),
        field_(field),
        empty_is_null_(std::find(null_values_.begin(), null_values_.end(), "") !=
                       null_values_.end()),
        is_simple_(!block.has_escapes && !dialect_.trim && dialect_.quote != '\0' &&
                   !empty_is_null_),
        ends_((rows + 1) * sizeof(int32_t)),
        nulls_(rows, false) {
    ends_.as<int32_t>()[0] = 0;
    for (const std::string& null : null_values_) null_sizes_ |= uint64_t{1} << (null.size() % 64);
  }

  void Append(const FieldTile& tile, std::vector<Fault>& faults) override {
    size_t most = 0;
    for (size_t i = 0; i < tile.rows.size(); ++i) most += tile.At(i, field_).size();
    const size_t start = data_.size();
    // The first tile tells about how much all will need.
    if (length_ == 0)
      data_.Reserve(
          std::min(most * CeilDiv(nulls_.size(), tile.rows.size()) / 8 * 9, kMostGuessed));
    data_.Reserve(start + most);
    WithCopyStep(most / tile.rows.size(), [&](auto step) { Copy<step>(tile); });
    if (column_.type.id == TypeId::kString &&
        !IsAscii(AsText({data_.data() + start, data_.size() - start})))
      CheckEncoding(tile, faults);
    length_ += tile.rows.size();
  }

  Column Finish() override {
    Column column{.type = column_.type,
                  .length = length_,
                  .values = std::move(ends_),
                  .data = std::move(data_)};
    SetNulls(std::move(nulls_), column);
    return column;
  }

 private:
  static constexpr size_t kMostGuessed = size_t{1} << 20;

  template <size_t Step>
  void Copy(const FieldTile tile) {
    // Locals, since a store of bytes could change any member.
    const auto [field, quote, is_simple, null_sizes] =
        std::tuple(field_, dialect_.quote, is_simple_, null_sizes_);
    uint8_t* const data = data_.data();
    int32_t* const ends = ends_.as<int32_t>() + length_ + 1;
    size_t end = data_.size();
    for (size_t i = 0; i < tile.rows.size(); ++i) {
      const std::string_view raw = tile.At(i, field);
      const bool is_quoted = raw.size() >= 2 && raw.front() == quote;
      const bool may_be_null = !is_quoted && (null_sizes >> (raw.size() % 64) & 1) != 0;
      if (is_simple && !may_be_null) [[likely]] {
        const size_t size = raw.size() - (is_quoted ? 2 : 0);
        CopyPadded<Step>(data + end, AsBytes(raw).data() + (is_quoted ? 1 : 0), size);
        end += size;
      } else {
        end += CopySlowly(raw, length_ + i, data + end);
      }
      ends[i] = static_cast<int32_t>(end);
    }
    data_.Resize(end);
  }

  size_t CopySlowly(std::string_view raw, size_t index, uint8_t* out) {
    const Cell cell = Unquote(raw, dialect_, scratch_);
    if (cell.is_quoted ? cell.text.empty() && empty_is_null_
                       : cell.text.empty() || std::find(null_values_.begin(), null_values_.end(),
                                                        cell.text) != null_values_.end()) {
      nulls_.Set(index);
      return 0;
    }
    std::memcpy(out, cell.text.data(), cell.text.size());
    return cell.text.size();
  }

  void CheckEncoding(const FieldTile& tile, std::vector<Fault>& faults) const {
    const int32_t* ends = ends_.as<int32_t>() + length_;
    for (size_t i = 0; i < tile.rows.size(); ++i) {
      const std::string_view value(data_.as<char>() + ends[i], ends[i + 1] - ends[i]);
      if (IsAscii(value) || IsUtf8(value)) continue;
      faults.push_back(
          {tile.rows[i],
           fmt::format(
               "column {}: the text is not valid UTF-8; set encoding, such as to windows-1252",
               column_.name)});
    }
  }

  const Field& column_;
  const Dialect dialect_;
  const std::vector<std::string> null_values_;
  const size_t field_;
  const bool empty_is_null_;  // Even in quotes.
  const bool is_simple_;  // A value is its field, or all that lies between its first and last byte.
  uint64_t null_sizes_ = 1;  // A bit for each length that a null can have.
  Buffer ends_;
  Buffer data_;
  Bitmap nulls_;
  size_t length_ = 0;
  std::string scratch_;
};

// A null such as -999 must not be taken for a value by the quick rules.
bool HasNullsWithDigits(const TextOptions& options) {
  return options.null_values &&
         std::any_of(options.null_values->begin(), options.null_values->end(),
                     [](const std::string& null) {
                       return std::any_of(null.begin(), null.end(), IsDigit);
                     });
}

}  // namespace

std::unique_ptr<FieldConverter> MakeConverter(const TextLayout& layout, const TextBlock& block,
                                              size_t field, size_t rows) {
  const DataType& type = layout.schema.fields[field].type;
  if (type.id == TypeId::kString || type.id == TypeId::kBinary)
    return std::make_unique<TextConverter>(layout, block, field, rows);
  const auto quickly = [&]<typename T>(T /*stored*/, auto quick) {
    return std::make_unique<QuickConverter<T, decltype(quick)>>(layout, field, rows, quick);
  };
  const std::optional<DateOrder> order = layout.options.date_order;
  switch (HasNullsWithDigits(layout.options) ? TypeId::kNull : type.id) {
    case TypeId::kInt32:
      return quickly(int32_t(), [](std::string_view text, int32_t& value) {
        int64_t wide = 0;
        return QuickInteger(text, wide) && (value = static_cast<int32_t>(wide)) == wide;
      });
    case TypeId::kInt64:
      return quickly(int64_t(), [](std::string_view text, int64_t& value) {
        return QuickInteger(text, value);
      });
    case TypeId::kFloat64:
      return quickly(double(), [decimal = layout.options.decimal.value_or('.')](
                                   std::string_view text, double& value) {
        return QuickFloat(text, decimal, value);
      });
    case TypeId::kDate32:
      return quickly(int32_t(), [order](std::string_view text, int32_t& days) {
        return QuickDate(text, days) || QuickWrittenDate(text, order, days);
      });
    case TypeId::kTimestamp:
      if (type.unit != TimeUnit::kMicro) break;
      return quickly(int64_t(), [order, is_zoned = !type.timezone.empty()](std::string_view text,
                                                                           int64_t& micros) {
        return QuickTimestamp(text, is_zoned, micros) ||
               (!is_zoned && QuickWrittenTimestamp(text, order, micros));
      });
    default: break;
  }
  return std::make_unique<GeneralConverter>(layout, field);
}

}  // namespace lakesift::csv
