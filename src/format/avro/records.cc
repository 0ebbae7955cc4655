#include "format/avro/records.h"

#include "base/byte_reader.h"
#include "base/int256.h"
#include "column/dense_values.h"
#include "column/type_traits.h"
#include "format/avro/values.h"
#include "format/java_time.h"

namespace lakesift::avro {
namespace {

// Items that take no bytes are bounded by nothing else.
constexpr uint64_t kMostEmptyItems = uint64_t{1} << 24;

DenseValues ValuesFor(const Node& node) {
  if (node.kind == Kind::kEnum) return {DenseValues::Form::kFixed, sizeof(uint32_t)};
  if (node.kind == Kind::kArray) return {DenseValues::Form::kOffsets, 0};
  return DenseValues::For(node.field.type);
}

}  // namespace

// Collects the values of one node, and of those beneath it that are wanted.
class ValueBuilder {
 public:
  explicit ValueBuilder(const Node& node)
      : node_(node), values_(ValuesFor(node)), children_(node.children.size()) {}

  // Asks for all that is at `path`.
  void Want(std::span<const size_t> path) {
    for (size_t i = path.empty() ? 0 : path[0]; i < (path.empty() ? children_.size() : path[0] + 1);
         ++i) {
      if (!children_[i]) children_[i] = std::make_unique<ValueBuilder>(node_.children[i]);
      children_[i]->Want(path.subspan(path.empty() ? 0 : 1));
      wanted_end_ = std::max(wanted_end_, i + 1);
    }
  }

  // Without `needs_end`, a record is left after its last wanted field.
  void Read(ByteReader& in, bool needs_end = true) {
    const uint32_t branch = ReadBranch(node_, in);
    if (branch == node_.null_branch) return AppendNull();
    switch (node_.kind) {
      case Kind::kEnclosing:  // It is marked unreadable, and so never wanted.
      case Kind::kNull: return AppendNull();
      case Kind::kBool: values_.bits.Append(ReadBool(in)); break;
      case Kind::kInt: *values_.values.Extend<int32_t>(1) = ReadInt(in); break;
      case Kind::kLong: *values_.values.Extend<int64_t>(1) = in.ReadZigZag(); break;
      case Kind::kFixed: Append(in.Take(node_.size), values_.values); break;
      case Kind::kBytes:
        Append(TakeBytes(in), values_.data);
        EndAt(values_.data.size());
        break;
      case Kind::kDecimal: ReadDecimal(in); break;
      case Kind::kEnum:
        *values_.values.Extend<uint32_t>(1) = ReadChoice(in, node_.symbols->length, "an enum");
        break;
      case Kind::kArray: ReadItems(in); break;
      case Kind::kRecord: ReadFields(in, needs_end ? children_.size() : wanted_end_); break;
      case Kind::kUnion: ReadMember(MemberOf(node_, branch), in); break;
    }
    ++values_.count;
  }

  Column Finish() && {
    const DataType& type = node_.field.type;
    if (values_.count == 0) return NullColumn(type, length());
    Bitmap valid(length(), true);
    for (const size_t row : null_rows_) valid.Fill(row, row + 1, false);
    Column column{type, length()};
    if (node_.kind == Kind::kRecord) {
      column.SetValidity(std::move(valid));
    } else if (node_.kind != Kind::kUnion) {
      if (node_.calendar) node_.calendar->Rebase(type, values_.values.data(), values_.count);
      column = std::move(values_).Finish(type, &valid);
      column.dictionary = node_.symbols;
    }
    for (auto& child : children_)
      column.children.push_back(child ? std::move(*child).Finish() : Column());
    return node_.kind == Kind::kUnion
               ? UnionColumn(type, std::move(tags_), std::move(column.children))
               : column;
  }

 private:
  size_t length() const { return values_.count + null_rows_.size(); }

  static void Append(std::span<const uint8_t> bytes, Buffer& buffer) {
    CopyPadded(buffer.Extend(bytes.size()), bytes.data(), bytes.size());
  }

  void EndAt(uint64_t offset) {
    *values_.ExtendOffsets(1) =
        offset <= INT32_MAX ? static_cast<int32_t>(offset) : CheckedOffset(offset);
  }

  static bool ReadBool(ByteReader& in) {
    const auto byte = in.Read<uint8_t>();
    if (byte > 1) FailBadData("a boolean is {}", byte);
    return byte == 1;
  }

  static int32_t ReadInt(ByteReader& in) {
    const int64_t value = in.ReadZigZag();
    if (value != static_cast<int32_t>(value)) FailBadData("an int is {}", value);
    return static_cast<int32_t>(value);
  }

  void AppendNull() {
    null_rows_.push_back(length());
    if (node_.kind == Kind::kArray) return;
    if (node_.kind == Kind::kUnion) *tags_.Extend(1) = 0;
    for (auto& child : children_) {
      if (child) child->AppendNull();
    }
  }

  void ReadDecimal(ByteReader& in) {
    const auto value = Int256::FromBigEndian(node_.size > 0 ? in.Take(node_.size) : TakeBytes(in));
    if (!value || (values_.width == 16 && *value != value->ToInt128()))
      FailBadData("a value has more digits than {} allows", node_.field.type.ToString());
    // What is not needed lands in the padding.
    Store(values_.values.Extend(values_.width), value->ToLittleEndian());
  }

  void ReadItems(ByteReader& in) {
    ValueBuilder& items = *children_[0];
    for (int64_t count = in.ReadZigZag(); count != 0; count = in.ReadZigZag()) {
      if (count < 0) in.ReadVarint();
      const uint64_t size = count < 0 ? 0 - static_cast<uint64_t>(count) : count;
      if (items.node_.takes_no_bytes && items.length() + size > kMostEmptyItems)
        throw BatchTooLarge(ErrorKind::kUnsupported, "a row has over 16 million empty items");
      for (uint64_t i = 0; i < size; ++i) items.Read(in);
    }
    EndAt(items.length());
  }

  void ReadFields(ByteReader& in, size_t end) {
    for (size_t i = 0; i < end; ++i)
      children_[i] ? children_[i]->Read(in) : Skip(node_.children[i], in);
  }

  void ReadMember(uint32_t member, ByteReader& in) {
    *tags_.Extend(1) = member;
    for (size_t i = 0; i < children_.size(); ++i)
      i == member ? children_[i]->Read(in) : children_[i]->AppendNull();
  }

  const Node& node_;
  DenseValues values_;  // For an array, where its items end.
  std::vector<size_t> null_rows_;
  Buffer tags_;
  std::vector<std::unique_ptr<ValueBuilder>> children_;  // Null where one is not wanted.
  size_t wanted_end_ = 0;
};

RecordDecoder::RecordDecoder(const Node& root, std::span<const FieldPath> paths)
    : root_(root), paths_(paths), builder_(std::make_unique<ValueBuilder>(root)) {
  for (const FieldPath& path : paths) builder_->Want(path);
}

RecordDecoder::~RecordDecoder() = default;

void RecordDecoder::Read(Records& records, size_t index) {
  std::vector<uint32_t>& starts = records.starts;
  const size_t size = records.bytes.size();
  const size_t first = root_.takes_no_bytes ? 0 : std::min(index, starts.size() - 1);
  ByteReader in(records.bytes.span().subspan(starts[first]), "a record");
  if (root_.takes_no_bytes || index + 1 < starts.size()) return builder_->Read(in, false);
  for (size_t record = first; record <= index; ++record) {
    record == index ? builder_->Read(in) : Skip(root_, in);
    if (record + 1 == records.count && in.remaining() > 0)
      FailBadData("{} bytes follow its last record", in.remaining());
    starts.push_back(size - in.remaining());
  }
}

std::vector<Column> RecordDecoder::Finish() && {
  const Column rows = std::move(*builder_).Finish();
  std::vector<Column> columns;
  for (const FieldPath& path : paths_) {
    const Column* column = &rows;
    for (const size_t field : path) column = &column->children[field];
    columns.push_back(*column);
  }
  return columns;
}

}  // namespace lakesift::avro
