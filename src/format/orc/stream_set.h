#pragma once

#include <list>
#include <map>

#include "format/orc/dictionary.h"

namespace lakesift::orc {

// `stripe` must outlive the result.
Stream MakeStream(const Stripe& stripe, size_t column, StreamKind kind, Coding coding);

// The streams that one field is read from, with their row index. It decides what is fetched and
// what is freed; decoders only read. Without a sound row index, the stripe is one row group.
class StreamSet {
 public:
  // `stripe` must outlive this.
  explicit StreamSet(const Stripe& stripe) : stripe_(stripe), group_rows_(stripe.info().rows) {}

  const Stripe& stripe() const { return stripe_; }

  // The streams of a column must be opened in the order that its row index has their positions.
  // The results live as long as this.
  Stream& Open(size_t column, StreamKind kind, Coding coding);
  Dictionary& OpenDictionary(size_t column, const DataType& type);
  // Null if none was opened.
  Dictionary* first_dictionary() {
    return dictionaries_.empty() ? nullptr : &dictionaries_.front();
  }

  // For the segment's share of the stripe.
  ColumnCost cost() const;

  Resumable<> LoadIndex();
  // These two require LoadIndex().
  uint64_t group_rows() const { return group_rows_; }
  // A message for each row group, or none.
  std::span<const std::string_view> GroupStatistics(size_t column) const;

  // Requires LoadIndex().
  Resumable<> Load(const RowRanges& groups);
  // As in Stream, for all of them.
  void KeepChunks(bool keep);
  void ReleaseBefore(size_t group);
  void ReleaseStreams();
  void ReleaseDictionaries();

 private:
  struct ColumnStreams {
    std::vector<Stream*> streams;
    Bytes index;
    std::vector<std::string_view> statistics;
  };

  bool ParseIndex(const Bytes& stored, ColumnStreams& column) const;

  const Stripe& stripe_;
  std::list<Stream> streams_;
  std::list<Dictionary> dictionaries_;
  std::map<size_t, ColumnStreams> columns_;
  bool tried_index_ = false;
  uint64_t group_rows_;
};

}  // namespace lakesift::orc
