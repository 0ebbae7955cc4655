#pragma once

#include <optional>

#include "column/dense_values.h"
#include "format/orc/encoding/byte_runs.h"
#include "format/orc/stream_set.h"

// A column has an *entry* for each value of its parent that is not null: each row, each item of a
// list, each choice of a union. It has a *value* for each entry that is not null itself.
namespace lakesift::orc {

// Decoding goes in steps of at most this many entries. Their scratch memory stays in the cache,
// and a count that a damaged file claims allocates nothing until the data bears it out.
inline constexpr size_t kMostStepEntries = 16'384;

// What the steps of one read have gathered so far.
struct Partial {
  DenseValues values;
  size_t expected_entries = 0;  // Zero if not known.
  size_t entries = 0;
  Bitmap valid{};  // Empty for a column that has no nulls.
  std::vector<Partial> children{};

  // While this holds, `values` has one value for each of `run_lengths`. Only integers do this.
  bool codes_runs = false;
  std::vector<uint32_t> run_lengths{};
};

// One column and the streams that it is read from.
struct ColumnSource {
  StreamSet& streams;
  size_t id;
  const DataType& type;

  const OrcFile& file() const { return streams.stripe().file(); }
  const ColumnType& stored_type() const { return file().footer().columns[id]; }
  const ColumnEncoding& encoding() const { return streams.stripe().footer().EncodingOf(id); }
  bool has_nulls() const {
    return streams.stripe().footer().Find(id, StreamKind::kPresent).has_value();
  }
  Stream& Open(StreamKind kind, Coding coding) const { return streams.Open(id, kind, coding); }
};

// Decodes a column and those under it. This class deals with the nulls, so the ones derived from it
// see only values. It must seek before it reads.
class Decoder {
 public:
  virtual ~Decoder() = default;

  virtual Partial Start(size_t expected_entries) const;
  void Seek(size_t group);
  void Skip(uint64_t entries);
  // Passes an entry for each row of the window, and adds the wanted ones to `out`.
  void Read(const Selection& entries, Partial& out);
  // `has_entry` marks the rows of the result that the entries go to; the others are null. Pass
  // null for all rows.
  Column Finish(Partial&& read, const Bitmap* has_entry);

 protected:
  explicit Decoder(const ColumnSource& source);

  const DataType& type() const { return type_; }

 private:
  virtual void SeekValues(size_t group) = 0;
  virtual void SkipValues(uint64_t count) = 0;
  // Some values are wanted. Only the window's size counts, not where it lies.
  virtual void ReadValues(const Selection& values, Partial& out) = 0;
  // `valid` has a set bit for each value, and is null when no row is null.
  virtual Column FinishValues(Partial&& read, Bitmap* valid);

  const DataType& type_;
  std::optional<BitRuns> present_;
};

std::unique_ptr<Decoder> MakeDecoder(const ColumnSource& source);

// Decodes the last of `columns`, which is null wherever one of the structs before it is.
std::unique_ptr<Decoder> MakeFieldDecoder(StreamSet& streams, std::span<const size_t> columns,
                                          const DataType& type);

}  // namespace lakesift::orc
