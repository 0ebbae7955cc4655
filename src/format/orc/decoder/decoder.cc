#include "format/orc/decoder/decoder.h"

#include "column/type_traits.h"
#include "format/orc/decoder/factories.h"

namespace lakesift::orc {
namespace {

void RefuseIfEncrypted(const ColumnSource& source) {
  if (source.stored_type().is_encrypted) {
    Fail(ErrorKind::kUnsupported,
         "it is encrypted, and lakesift cannot decrypt it; the other columns can be read");
  }
}

}  // namespace

Decoder::Decoder(const ColumnSource& source) : type_(source.type) {
  if (source.has_nulls()) present_.emplace(source.Open(StreamKind::kPresent, Coding::kBitRuns));
}

Partial Decoder::Start(size_t expected_entries) const {
  Partial partial{DenseValues::For(type_), expected_entries};
  partial.values.values.Reserve(expected_entries * partial.values.width);
  return partial;
}

void Decoder::Seek(size_t group) {
  if (present_) present_->Seek(group);
  SeekValues(group);
}

void Decoder::Skip(uint64_t entries) {
  uint64_t values = present_ ? 0 : entries;
  while (present_ && entries > 0) {
    const size_t step = std::min<uint64_t>(entries, kMostStepEntries);
    values += present_->Read(step).Count();
    entries -= step;
  }
  if (values > 0) SkipValues(values);
}

void Decoder::Read(const Selection& entries, Partial& out) {
  const auto read = [&](const Selection& values) {
    if (!values.empty()) return ReadValues(values, out);
    if (!values.window().empty()) SkipValues(values.size());
  };
  if (!present_) {
    read(entries);
  } else if (const Bitmap present = present_->Read(entries.size()); entries.all()) {
    out.valid.Append(present);
    read(Selection({0, present.Count()}));
  } else {
    out.valid.Append(present.Gather(entries.mask()));
    read(Selection(0, entries.mask().Gather(present)));
  }
  out.entries += entries.count();
}

Column Decoder::Finish(Partial&& read, const Bitmap* has_entry) {
  const bool has_nulls = present_ && read.valid.Count() < read.entries;
  if (has_entry == nullptr && !has_nulls) return FinishValues(std::move(read), nullptr);
  Bitmap valid = has_entry != nullptr ? has_entry->Clone() : std::move(read.valid);
  if (has_entry != nullptr && has_nulls) valid.Refine(0, read.valid);
  return FinishValues(std::move(read), &valid);
}

Column Decoder::FinishValues(Partial&& read, Bitmap* valid) {
  return std::move(read.values).Finish(type_, valid);
}

std::unique_ptr<Decoder> MakeDecoder(const ColumnSource& source) {
  RefuseIfEncrypted(source);
  const Family family = FamilyOf(source.type);
  if (family == Family::kBytes) return MakeStringDecoder(source);
  if (source.encoding().has_dictionary) {
    Fail(ErrorKind::kUnsupported, "a column of {} has a dictionary, which only strings can have",
         source.type.ToString());
  }
  if (IsNested(family)) return MakeNestedDecoder(source);
  switch (source.type.id) {
    case TypeId::kInt16:
    case TypeId::kInt32:
    case TypeId::kInt64:
    case TypeId::kDate32: return MakeIntegerDecoder(source);
    case TypeId::kDecimal128: return MakeDecimalDecoder(source);
    case TypeId::kTimestamp: return MakeTimestampDecoder(source);
    default: return MakeSimpleDecoder(source);
  }
}

std::unique_ptr<Decoder> MakeFieldDecoder(StreamSet& streams, std::span<const size_t> columns,
                                          const DataType& type) {
  const ColumnSource source{streams, columns.front(), type};
  if (columns.size() == 1) return MakeDecoder(source);
  RefuseIfEncrypted(source);
  std::unique_ptr<Decoder> field = MakeFieldDecoder(streams, columns.subspan(1), type);
  return source.has_nulls() ? MakeFieldOfStruct(source, std::move(field)) : std::move(field);
}

}  // namespace lakesift::orc
