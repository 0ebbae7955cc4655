#pragma once

#include <memory>

#include "codec/compress.h"
#include "io/output_file.h"
#include "sink/sink.h"

// Sinks that turn batches of plain types into text. `output` must outlive them.
namespace lakesift {

// Takes text in pieces that end with a line, and may compress each.
class TextOutput {
 public:
  explicit TextOutput(TextSink write, Compressor compress = nullptr)
      : write_(std::move(write)), compress_(compress) {}

  // Thread-safe.
  Sink::Commit Encode(Bytes text) const {
    if (compress_ != nullptr) text = compress_(text.span());
    return [this, text] {
      if (!text.empty()) write_(text.text());
    };
  }
  void Write(std::string_view text) const { Encode(Bytes::CopyOf(AsBytes(text)))(); }

 private:
  TextSink write_;
  Compressor compress_;
};

// A header, then RFC 4180 records that end in LF. A null is an empty field, and empty text is "".
// With `spreadsheet_safe`, text that starts like a formula is led by an apostrophe.
std::unique_ptr<Sink> CsvSink(const Schema& schema, bool spreadsheet_safe, const TextOutput& output,
                              char delimiter = ',', bool has_header = true);

// One object a line.
std::unique_ptr<Sink> JsonLinesSink(const Schema& schema, const TextOutput& output);

// The same lines as one array.
std::unique_ptr<Sink> JsonArraySink(const Schema& schema, const TextOutput& output);

// A table of GitHub's Markdown, in which no value is taken for markup.
std::unique_ptr<Sink> MarkdownSink(const Schema& schema, const TextOutput& output);

// For people: a line for each value, whole.
std::unique_ptr<Sink> RecordSink(const Schema& schema, const TextOutput& output);

// Aligned columns for people, within `width` cells unless that is 0.
std::unique_ptr<Sink> TableSink(const Schema& schema, size_t width, const TextOutput& output);

}  // namespace lakesift
