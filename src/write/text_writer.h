#pragma once

#include <memory>

#include "column/column.h"
#include "io/output_file.h"

namespace lakesift {

// Turns batches of plain types into text, which it passes on in pieces that end with a line.
class TextWriter {
 public:
  virtual ~TextWriter() = default;

  virtual void Write(const RowBatch& batch) = 0;
  virtual void Finish() = 0;
};

// Gives the columns that `schema` marks as UUIDs their usual text.
RowBatch WithUuidsAsText(const Schema& schema, RowBatch batch);

// A header, then RFC 4180 records that end in LF. A null is an empty field, and empty text is "".
// With `spreadsheet_safe`, text that starts like a formula is led by an apostrophe.
std::unique_ptr<TextWriter> MakeCsvWriter(const Schema& schema, bool spreadsheet_safe,
                                          TextSink sink);

// One object a line.
std::unique_ptr<TextWriter> MakeJsonLinesWriter(const Schema& schema, TextSink sink);

// Aligned columns for people, within `width` cells unless that is 0.
std::unique_ptr<TextWriter> MakeTableWriter(const Schema& schema, size_t width, TextSink sink);

}  // namespace lakesift
