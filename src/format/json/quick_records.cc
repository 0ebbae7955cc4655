#include "format/json/quick_records.h"

#include <fast_float/fast_float.h>

#include <algorithm>
#include <charconv>
#include <cmath>

#include "column/type_traits.h"
#include "format/json/key_index.h"
#include "format/json/quick_tokens.h"

namespace lakesift::json {
namespace {

// Far below the limit of the general rules.
constexpr size_t kMostSkippedDepth = 16;
constexpr size_t kMostTypeDepth = 16;

bool IsOrdinary(const DataType& type, size_t depth = 0) {
  switch (type.id) {
    case TypeId::kBool:
    case TypeId::kInt64:
    case TypeId::kFloat64:
    case TypeId::kDate32:
    case TypeId::kString: return true;
    case TypeId::kTimestamp: return type.unit == TimeUnit::kMicro;
    case TypeId::kList:
    case TypeId::kStruct:
      return depth < kMostTypeDepth && std::ranges::all_of(type.children, [&](const Field& child) {
               return IsOrdinary(child.type, depth + 1);
             });
    default: return false;
  }
}

bool ReadInteger(std::string_view text, int64_t& value) {
  return QuickInteger(text, value) ||
         std::from_chars(text.data(), text.data() + text.size(), value).ec == std::errc();
}

bool ReadFloat(std::string_view text, bool is_whole, double& value) {
  // A double may not hold a longer integer, and an integer has no zero below zero.
  constexpr size_t kMostWholeSize = 15;
  if (is_whole && (text.size() > kMostWholeSize || text == "-0")) return false;
  return QuickFloat(text, '.', value) ||
         (fast_float::from_chars(text.data(), text.data() + text.size(), value).ec == std::errc() &&
          std::isnormal(value));
}

class Node;

// A key of an object.
struct Member {
  Bytes spelling;          // As in "name": with its colon. Empty if that would need an escape.
  Node* values = nullptr;  // Null if they are not wanted.
  size_t next = 0;         // The member that came after it last time.
};

// The keys of objects, and the columns of those that are wanted.
class Object {
 public:
  Object(std::span<const Field> fields, bool takes_new_keys);

  void Want(size_t field, const DataType& type, size_t rows);
  // Gives each wanted column its row number `row`.
  bool Append(QuickTokens& in, size_t row);
  void FillWithNulls(size_t rows);
  void Truncate(size_t rows);
  Column Finish(size_t field);

 private:
  // `member` is null for a new key.
  bool TakeKey(QuickTokens& in, size_t& expected, Member*& member);

  KeyIndex keys_;
  std::vector<Member> members_;
  std::vector<std::unique_ptr<Node>> wanted_;
  size_t first_ = 0;
  bool takes_new_keys_;
};

// A column that is being built, of an ordinary type.
class Node {
 public:
  Node(const DataType& type, size_t rows) : type_(type), id_(type.id), width_(WidthOf(type)) {
    if (id_ == TypeId::kBool) width_ = 1;
    if (has_offsets()) *values_.Extend<int32_t>(1) = 0;
    values_.Reserve((rows + 1) * std::max(width_, sizeof(int32_t)));
    if (id_ == TypeId::kList) items_ = std::make_unique<Node>(type.children[0].type, rows);
    if (id_ != TypeId::kStruct) return;
    object_.emplace(type.children, false);
    for (size_t i = 0; i < type.children.size(); ++i) object_->Want(i, type.children[i].type, rows);
  }

  size_t length() const { return length_; }

  bool Append(QuickTokens& in) {
    const char first = in.Peek();
    if (first == 'n') return AppendNull(), in.TakeNull();
    if (!AppendValue(in, first)) return false;
    ++length_;
    return true;
  }

  void AppendNull() {
    *null_rows_.Extend<uint32_t>(1) = length_++;
    if (has_offsets()) return EndOffsets();
    if (object_) return object_->FillWithNulls(length_);
    Store(values_.Extend(width_), uint64_t{0});
  }

  void Truncate(size_t rows) {
    length_ = rows;
    while (null_rows_.size() > 0 && nulls().back() >= rows)
      null_rows_.Resize(null_rows_.size() - sizeof(uint32_t));
    if (object_) return object_->Truncate(rows);
    values_.Resize(has_offsets() ? (rows + 1) * sizeof(int32_t) : rows * width_);
    if (!has_offsets()) return;
    const int32_t end = values_.as<int32_t>()[rows];
    items_ ? items_->Truncate(end) : data_.Resize(end);
  }

  Column Finish() {
    Column column{type_, length_};
    if (null_rows_.size() > 0) {
      Bitmap valid(length_, false);
      for (const uint32_t row : nulls()) valid.Set(row);
      valid.Flip();
      column.SetValidity(std::move(valid));
    }
    if (items_) column.children.push_back(items_->Finish());
    for (size_t i = 0; object_ && i < type_.children.size(); ++i)
      column.children.push_back(object_->Finish(i));
    const auto is_true = [bytes = values_.data()](size_t row) { return bytes[row] != 0; };
    if (id_ == TypeId::kBool) {
      column.values = Bitmap::Where(length_, is_true).Freeze();
    } else if (!object_) {
      column.values = std::move(values_);
    }
    if (id_ == TypeId::kString) column.data = std::move(data_);
    return column;
  }

 private:
  bool has_offsets() const { return id_ == TypeId::kString || id_ == TypeId::kList; }
  std::span<const uint32_t> nulls() const {
    return {null_rows_.as<uint32_t>(), null_rows_.size() / sizeof(uint32_t)};
  }
  // A block is too small for these to overflow.
  void EndOffsets() {
    *values_.Extend<int32_t>(1) = static_cast<int32_t>(items_ ? items_->length() : data_.size());
  }

  bool AppendValue(QuickTokens& in, char first) {
    std::string_view text;
    bool flag = false;
    switch (id_) {
      case TypeId::kInt64:
        return in.TakeNumber(text, flag) && flag && ReadInteger(text, *values_.Extend<int64_t>(1));
      case TypeId::kFloat64:
        return in.TakeNumber(text, flag) && ReadFloat(text, flag, *values_.Extend<double>(1));
      case TypeId::kBool:
        return (first == 't' || first == 'f') && in.TakeBool(*values_.Extend<bool>(1));
      case TypeId::kDate32:
        return in.TakeString(text, flag) && QuickDate(text, *values_.Extend<int32_t>(1));
      case TypeId::kTimestamp:
        return in.TakeString(text, flag) &&
               QuickTimestamp(text, !type_.timezone.empty(), *values_.Extend<int64_t>(1));
      case TypeId::kString: return AppendString(in);
      case TypeId::kList: return AppendList(in);
      default: return object_ && object_->Append(in, length_);
    }
  }

  bool AppendString(QuickTokens& in) {
    std::string_view raw;
    bool has_escapes = false;
    if (!in.TakeString(raw, has_escapes)) return false;
    if (has_escapes) {
      QuickTokens::Unescape(raw, data_);
    } else {
      CopyPadded<32>(data_.Extend(raw.size()), AsBytes(raw).data(), raw.size());
    }
    EndOffsets();
    return true;
  }

  bool AppendList(QuickTokens& in) {
    if (!in.Take('[')) return false;
    if (!in.Take(']')) {
      do {
        if (!items_->Append(in)) return false;
      } while (in.Take(','));
      if (!in.Take(']')) return false;
    }
    EndOffsets();
    return true;
  }

  const DataType& type_;
  const TypeId id_;
  size_t width_;
  size_t length_ = 0;
  Buffer values_;  // A boolean takes a byte here.
  Buffer data_;
  Buffer null_rows_;
  std::unique_ptr<Node> items_;
  std::optional<Object> object_;
};

Object::Object(std::span<const Field> fields, bool takes_new_keys)
    : takes_new_keys_(takes_new_keys) {
  const auto needs_escape = [](char c) {
    return c == '"' || c == '\\' || static_cast<uint8_t>(c) < ' ';
  };
  std::string all;
  for (const Field& field : fields) all += '"' + field.name + "\":";
  Bytes spellings = Bytes::CopyOf(AsBytes(all));
  for (const Field& field : fields) {
    const size_t size = field.name.size() + 3;
    // Of fields with one name, the first gets the values.
    const bool is_plain = std::ranges::none_of(field.name, needs_escape) && IsUtf8(field.name) &&
                          !keys_.Find(field.name);
    members_.push_back({spellings.Slice(0, is_plain ? size : 0), nullptr,
                        (keys_.Add(field.name) + 1) % fields.size()});
    spellings = spellings.From(size);
  }
}

void Object::Want(size_t field, const DataType& type, size_t rows) {
  members_[field].values = wanted_.emplace_back(std::make_unique<Node>(type, rows)).get();
}

bool Object::TakeKey(QuickTokens& in, size_t& expected, Member*& member) {
  if (in.Peek() == '"' && !members_.empty()) {
    member = &members_[expected];
    if (!member->spelling.empty() && in.TakeExactly(member->spelling.text())) [[likely]]
      return true;
  }
  std::string_view key;
  bool has_escapes = false;
  if (!in.TakeString(key, has_escapes) || !in.Take(':')) return false;
  Buffer unescaped;
  if (has_escapes) QuickTokens::Unescape(key, unescaped);
  const auto field = keys_.Find(has_escapes ? AsText({unescaped.data(), unescaped.size()}) : key);
  member = field ? &members_[expected = *field] : nullptr;
  return true;
}

bool Object::Append(QuickTokens& in, size_t row) {
  if (!in.Take('{')) return false;
  size_t found = 0;
  if (!in.Take('}')) {
    size_t* expected = &first_;
    do {
      Member* member = nullptr;
      if (!TakeKey(in, *expected, member)) return false;
      if (member != nullptr) expected = &member->next;
      if (member != nullptr && member->values != nullptr) {
        // A key that comes twice has a row already.
        if (member->values->length() > row || !member->values->Append(in)) return false;
        ++found;
      } else if ((member == nullptr && !takes_new_keys_ && in.Peek() != 'n') ||
                 !in.SkipValue(kMostSkippedDepth)) {
        return false;
      }
    } while (in.Take(','));
    if (!in.Take('}')) return false;
  }
  if (found < wanted_.size()) FillWithNulls(row + 1);
  return true;
}

void Object::FillWithNulls(size_t rows) {
  for (const auto& values : wanted_) {
    if (values->length() < rows) values->AppendNull();
  }
}

void Object::Truncate(size_t rows) {
  for (const auto& values : wanted_) values->Truncate(rows);
}

Column Object::Finish(size_t field) { return members_[field].values->Finish(); }

class Records final : public QuickRecords {
 public:
  Records(const TextLayout& layout, const ConvertRequest& request)
      : paths_(request.paths), root_(layout.schema.fields, !request.wants_whole_records) {
    for (const FieldPath& path : paths_)
      root_.Want(path[0], layout.schema.fields[path[0]].type, request.rows.count());
  }

  bool Append(std::string_view record) override {
    QuickTokens in(record);
    const bool is_taken = root_.Append(in, rows_) && in.is_done();
    is_taken ? static_cast<void>(++rows_) : root_.Truncate(rows_);
    return is_taken;
  }

  std::vector<Column> Finish() override {
    std::vector<Column> columns;
    for (const FieldPath& path : paths_) columns.push_back(root_.Finish(path[0]));
    return columns;
  }

 private:
  std::span<const FieldPath> paths_;
  Object root_;
  size_t rows_ = 0;
};

}  // namespace

std::unique_ptr<QuickRecords> QuickRecords::For(const TextLayout& layout,
                                                const ConvertRequest& request) {
  std::vector<bool> is_wanted(layout.schema.fields.size());
  for (const FieldPath& path : request.paths) {
    if (path.size() > 1 || is_wanted[path[0]] || !IsOrdinary(layout.schema.fields[path[0]].type))
      return nullptr;
    is_wanted[path[0]] = true;
  }
  return std::make_unique<Records>(layout, request);
}

}  // namespace lakesift::json
