#include "source/iceberg/avro_records.h"

#include <algorithm>

#include "base/runtime/tasks.h"
#include "read/forward/avro_input.h"
#include "table/field_ids.h"
#include "table/metadata_files.h"

namespace lakesift::iceberg {
namespace {

using avro::Kind;

constexpr uint64_t kMostManifestBytes = uint64_t{4} << 30;
constexpr uint64_t kRunBytes = uint64_t{128} << 10;

[[noreturn]] void FailType(const avro::Node& node) {
  FailBadData("the field {} has the wrong type, {}", node.field.name, node.field.type.ToString());
}

// The number of items in an array's next block; 0 at its end.
uint64_t ReadItemCount(ByteReader& in) {
  const int64_t count = in.ReadZigZag();
  if (count < 0) in.ReadVarint();
  const uint64_t items = count < 0 ? 0 - static_cast<uint64_t>(count) : count;
  if (items > in.remaining()) in.FailTruncated();
  return items;
}

}  // namespace

Value::Value(const avro::Node& node, ByteReader& in) {
  const uint32_t branch = avro::ReadBranch(node, in);
  if (branch == node.null_branch || node.kind == Kind::kNull) return;
  const uint8_t* const start = in.position();
  avro::SkipValue(node, branch, in, 0);
  node_ = &node;
  stored_ = {start, in.position()};
}

ByteReader Value::Reader(Kind kind) const {
  if (node_->kind != kind && (kind != Kind::kLong || node_->kind != Kind::kInt)) FailType(*node_);
  return {stored_, "a record"};
}

std::optional<int64_t> Value::Integer() const {
  return is_null() ? std::nullopt : std::optional(Reader(Kind::kLong).ReadZigZag());
}

std::optional<uint64_t> Value::Count() const {
  const std::optional<int64_t> number = Integer();
  return number >= 0 ? std::optional<uint64_t>(number) : std::nullopt;
}

std::optional<bool> Value::Truth() const {
  return is_null() ? std::nullopt : std::optional(Reader(Kind::kBool).Read<uint8_t>() != 0);
}

std::optional<std::string_view> Value::Text() const {
  if (is_null()) return std::nullopt;
  ByteReader in = Reader(Kind::kBytes);
  return AsText(avro::TakeBytes(in));
}

std::optional<Scalar> Value::ToScalar() const {
  if (is_null()) return std::nullopt;
  ByteReader in(stored_, "a record");
  switch (node_->kind) {
    case Kind::kBool: return Int256(stored_[0] != 0 ? 1 : 0);
    case Kind::kInt:
    case Kind::kLong: return Int256(in.ReadZigZag());
    case Kind::kBytes: return std::string(AsText(avro::TakeBytes(in)));
    case Kind::kFixed:
      if (node_->field.type.id == TypeId::kFloat32) return in.Read<float>();
      if (node_->field.type.id == TypeId::kFloat64) return in.Read<double>();
      return std::string(AsText(stored_));
    case Kind::kDecimal:
      if (const auto number =
              Int256::FromBigEndian(node_->size > 0 ? stored_ : avro::TakeBytes(in)))
        return *number;
      [[fallthrough]];
    default: FailType(*node_);
  }
}

void Value::ReadFields(std::vector<Value>& fields) const {
  if (is_null()) FailBadData("a record is null");
  ByteReader in = Reader(Kind::kRecord);
  ReadRecord(*node_, in, fields);
}

void Value::ForEachItem(const std::function<bool(const Value&)>& visit) const {
  if (is_null()) return;
  ByteReader in = Reader(Kind::kArray);
  for (uint64_t left = ReadItemCount(in); left > 0;
       left = left > 1 ? left - 1 : ReadItemCount(in)) {
    if (!visit(Value(node_->children[0], in))) return;
  }
}

Value Value::At(int32_t key) const {
  if (is_null()) return {};
  ByteReader in = Reader(Kind::kArray);
  const avro::Node& entry = node_->children[0];
  if (entry.kind != Kind::kRecord || entry.branches > 0 || entry.children.size() != 2 ||
      entry.children[0].kind != Kind::kInt || entry.children[0].branches > 0)
    FailType(*node_);
  for (uint64_t left = ReadItemCount(in); left > 0;
       left = left > 1 ? left - 1 : ReadItemCount(in)) {
    if (in.ReadZigZag() == key) return {entry.children[1], in};
    avro::Skip(entry.children[1], in);
  }
  return {};
}

RecordShape::RecordShape(const avro::Node& record) : record_(record) {
  if (record.kind != Kind::kRecord) FailType(record);
}

size_t RecordShape::Optional(int32_t id, std::string_view name) const {
  size_t by_name = kAbsent;
  for (size_t i = 0; i < record_.children.size(); ++i) {
    const Field& field = record_.children[i].field;
    if (IdOf(field) == id) return i;
    if (field.name == name) by_name = i;
  }
  return by_name;
}

size_t RecordShape::Required(int32_t id, std::string_view name) const {
  const size_t position = Optional(id, name);
  if (position == kAbsent) FailBadData("its records have no field {}", name);
  return position;
}

std::shared_ptr<const avro::Node> ParsedSchemas::Get(const std::string& json) {
  const std::lock_guard lock(mutex_);
  std::shared_ptr<const avro::Node>& root = parsed_[json];
  if (!root) root = std::make_shared<const avro::Node>(avro::ParseSchema(json));
  return root;
}

AvroRecords::AvroRecords(Storage& storage, const std::string& path, ParsedSchemas& schemas) {
  const Bytes bytes = ReadWhole(storage, path, kMostManifestBytes);
  std::optional<avro::StoredHeader> header = avro::StoredHeader::Parse(bytes.span());
  if (!header) FailBadData("the file is cut short");
  header_ = std::move(*header);
  root_ = schemas.Get(header_.schema);
  if (root_->branches > 0 || root_->takes_no_bytes) FailType(*root_);
  size_ = bytes.size();
  for (uint64_t offset = header_.size, run_start = offset; offset < size_;) {
    WithPlace([&] { return AvroBlockAt(offset); },
              [&] {
                const avro::BlockStart start =
                    avro::BlockStart::Parse(bytes.span().subspan(offset));
                blocks_.push_back({offset, start.rows,
                                   avro::DataOfBlock(header_.sync, start, bytes.From(offset))});
                count_ += start.rows;
                offset += start.whole_size();
              });
    if (offset - run_start < kRunBytes && offset < size_) continue;
    run_ends_.push_back(blocks_.size());
    run_start = offset;
  }
}

bool AvroRecords::IsSurelyWhole() const {
  constexpr size_t kLeastFullBlockBytes = 16'000;
  const bool is_of_java =
      std::ranges::count(metadata(), "iceberg.schema", &Metadata::value_type::first) > 0;
  return is_of_java && !blocks_.empty() &&
         avro::DecompressBlock(header_.codec, blocks_.back().data).size() < kLeastFullBlockBytes;
}

void AvroRecords::ForEach(size_t run, const std::function<void(ByteReader&)>& read) const {
  CheckCancelled();
  for (size_t i = run == 0 ? 0 : run_ends_[run - 1]; i < run_ends_[run]; ++i) {
    const Block& block = blocks_[i];
    WithPlace([&] { return AvroBlockAt(block.offset); },
              [&] {
                const Bytes records = avro::DecompressBlock(header_.codec, block.data);
                ByteReader in(records.span(), "a record");
                for (uint64_t left = block.count; left > 0; --left) read(in);
                if (in.remaining() > 0)
                  FailBadData("{} bytes follow its last record", in.remaining());
              });
  }
}

void ReadRecord(const avro::Node& node, ByteReader& in, std::vector<Value>& fields) {
  fields.resize(node.children.size());
  for (size_t i = 0; i < fields.size(); ++i) fields[i] = Value(node.children[i], in);
}

}  // namespace lakesift::iceberg
