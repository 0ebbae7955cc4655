#include "format/orc/decoder/factories.h"
#include "format/orc/decoder/lengths.h"
#include "format/orc/decoder/selected.h"

namespace lakesift::orc {
namespace {

// The decoders of a column's children, which have the same entries unless it is a union.
class Children {
 public:
  explicit Children(std::unique_ptr<Decoder> only) { decoders_.push_back(std::move(only)); }

  Children(const ColumnSource& parent, const std::vector<Field>& fields) {
    for (size_t i = 0; i < fields.size(); ++i) {
      decoders_.push_back(
          MakeDecoder({parent.streams, parent.stored_type().children[i], fields[i].type}));
    }
  }

  size_t size() const { return decoders_.size(); }
  Decoder& operator[](size_t i) { return *decoders_[i]; }

  Partial Start(DenseValues own, size_t expected_entries) const {
    Partial partial{std::move(own)};
    for (const auto& child : decoders_) partial.children.push_back(child->Start(expected_entries));
    return partial;
  }

  void Seek(size_t group) {
    for (const auto& child : decoders_) child->Seek(group);
  }

  void Skip(uint64_t entries) {
    for (const auto& child : decoders_) child->Skip(entries);
  }

  void Read(const Selection& entries, Partial& parent) {
    for (size_t i = 0; i < size(); ++i) decoders_[i]->Read(entries, parent.children[i]);
  }

  std::vector<Column> Finish(Partial& parent, const Bitmap* has_entry) {
    std::vector<Column> columns;
    for (size_t i = 0; i < size(); ++i)
      columns.push_back(decoders_[i]->Finish(std::move(parent.children[i]), has_entry));
    return columns;
  }

 private:
  std::vector<std::unique_ptr<Decoder>> decoders_;
};

class StructDecoder final : public Decoder {
 public:
  explicit StructDecoder(const ColumnSource& source)
      : Decoder(source), fields_(source, source.type.children) {}
  StructDecoder(const ColumnSource& source, std::unique_ptr<Decoder> field)
      : Decoder(source), fields_(std::move(field)), gives_field_(true) {}

  Partial Start(size_t expected_entries) const override {
    return fields_.Start({DenseValues::Form::kFixed, 0}, expected_entries);
  }

 private:
  void SeekValues(size_t group) override { fields_.Seek(group); }
  void SkipValues(uint64_t count) override { fields_.Skip(count); }
  void ReadValues(const Selection& values, Partial& out) override { fields_.Read(values, out); }

  Column FinishValues(Partial&& read, Bitmap* valid) override {
    std::vector<Column> fields = fields_.Finish(read, valid);
    if (gives_field_) return std::move(fields[0]);
    Column column{type(), valid != nullptr ? valid->size() : read.entries};
    column.children = std::move(fields);
    if (valid != nullptr) column.SetValidity(std::move(*valid));
    return column;
  }

  Children fields_;
  bool gives_field_ = false;
};

// A map is a list that has two children.
class ListDecoder final : public Decoder {
 public:
  explicit ListDecoder(const ColumnSource& source)
      : Decoder(source),
        lengths_(source),
        items_(source, is_map() ? type().children[0].type.children : type().children) {}

  Partial Start(size_t /*expected_entries*/) const override {
    return items_.Start({DenseValues::Form::kOffsets, 0}, 0);
  }

 private:
  bool is_map() const { return type().id == TypeId::kMap; }

  void SeekValues(size_t group) override {
    lengths_.Seek(group);
    items_.Seek(group);
  }

  void SkipValues(uint64_t count) override { items_.Skip(lengths_.Skip(count)); }

  void ReadValues(const Selection& values, Partial& out) override {
    const uint64_t total = lengths_.Read(values, out.values);
    RowRanges wanted;
    if (values.all()) {
      wanted.Add({0, total});
    } else {
      values.ForEachOffset([&](size_t list) { wanted.Add(lengths_.ContentsOf(list)); });
    }
    uint64_t passed = 0;
    for (std::span<const RowRange> ahead; !(ahead = wanted.Overlapping({passed, total})).empty();) {
      const uint64_t begin = std::max(passed, ahead.front().begin);
      const RowRange step{begin, std::min(begin + kMostStepEntries, ahead.back().end)};
      items_.Skip(begin - passed);
      items_.Read(Selection(step, wanted), out);
      passed = step.end;
    }
    items_.Skip(total - passed);
  }

  Column FinishValues(Partial&& read, Bitmap* valid) override {
    std::vector<Column> items = items_.Finish(read, nullptr);
    Column lists = std::move(read.values).Finish(type(), valid);
    if (is_map()) {
      Column entries{type().children[0].type, items[0].length};
      entries.children = std::move(items);
      lists.children.push_back(std::move(entries));
    } else {
      lists.children = std::move(items);
    }
    return lists;
  }

  Lengths lengths_;
  Children items_;
};

class UnionDecoder final : public Decoder {
 public:
  explicit UnionDecoder(const ColumnSource& source)
      : Decoder(source),
        tags_(source.Open(StreamKind::kData, Coding::kByteRuns)),
        members_(source, source.type.children) {}

  Partial Start(size_t /*expected_entries*/) const override {
    return members_.Start({DenseValues::Form::kFixed, 1}, 0);
  }

 private:
  static Bitmap RowsOf(size_t member, const uint8_t* tags, size_t count) {
    return Bitmap::Filled(
        count, [&](uint64_t* mask) { simd::MarkInRange(tags, 1, count, member, 0, mask); });
  }

  const uint8_t* ReadTags(size_t count) {
    uint8_t* const tags = Scratch<uint8_t>(scratch_, count);
    tags_.Read(count, tags);
    if (const uint8_t most = *std::max_element(tags, tags + count); most >= members_.size())
      FailBadData("a value is member {} of a union that has {}", most, members_.size());
    return tags;
  }

  void SeekValues(size_t group) override {
    tags_.Seek(group);
    members_.Seek(group);
  }

  void SkipValues(uint64_t count) override {
    while (count > 0) {
      const size_t step = std::min<uint64_t>(count, kMostStepEntries);
      const uint8_t* const tags = ReadTags(step);
      for (size_t m = 0; m < members_.size(); ++m) members_[m].Skip(RowsOf(m, tags, step).Count());
      count -= step;
    }
  }

  void ReadValues(const Selection& values, Partial& out) override {
    const uint8_t* const tags = ReadTags(values.size());
    const Bitmap wanted = values.ToMask();
    simd::Compress(tags, 1, values.size(), wanted.words(), AddValues<uint8_t>(out, values.count()));
    for (size_t m = 0; m < members_.size(); ++m)
      members_[m].Read(Selection(0, wanted.Gather(RowsOf(m, tags, values.size()))),
                       out.children[m]);
  }

  // Arrow's unions have no null of their own, so one becomes a null of the first member.
  Column FinishValues(Partial&& read, Bitmap* valid) override {
    const Column tags = std::move(read.values).Finish({TypeId::kInt8}, valid);
    std::vector<Column> members;
    for (size_t m = 0; m < members_.size(); ++m) {
      Bitmap has_entry = RowsOf(m, tags.values.data(), tags.length);
      has_entry &= tags.ValidRows();
      members.push_back(members_[m].Finish(std::move(read.children[m]), &has_entry));
    }
    return UnionColumn(type(), tags.values, std::move(members));
  }

  ByteRuns tags_;
  Children members_;
  Buffer scratch_;
};

}  // namespace

std::unique_ptr<Decoder> MakeNestedDecoder(const ColumnSource& source) {
  if (source.type.id == TypeId::kStruct) return std::make_unique<StructDecoder>(source);
  if (source.type.id == TypeId::kSparseUnion) return std::make_unique<UnionDecoder>(source);
  return std::make_unique<ListDecoder>(source);
}

std::unique_ptr<Decoder> MakeFieldOfStruct(const ColumnSource& source,
                                           std::unique_ptr<Decoder> field) {
  return std::make_unique<StructDecoder>(source, std::move(field));
}

}  // namespace lakesift::orc
