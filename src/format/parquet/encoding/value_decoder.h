#pragma once

#include <memory>

#include "column/dense_values.h"
#include "column/selection.h"
#include "format/parquet/page_body.h"
#include "format/parquet/schema.h"

namespace lakesift::parquet {

// Decodes the stored values of one page.
class ValueDecoder {
 public:
  virtual ~ValueDecoder() = default;

  // Appends the values at `positions`, which count the page's values from its first, nulls aside.
  // Requires that they lie within the page and after those of the last call. A page that uses the
  // dictionary gives its codes, as 4-byte values.
  virtual void Read(const Selection& positions, DenseValues& out) = 0;
};

// The values of a page: where they start in its body, which must outlive any decoder, and how many
// its levels say that there are.
struct EncodedValues {
  PageBody& body;
  size_t offset;
  size_t count;

  std::span<const uint8_t> Whole() const { return body.Whole().subspan(offset); }
};

// Throws for an encoding that is unknown or does not suit the leaf.
std::unique_ptr<ValueDecoder> MakeDecoder(Encoding encoding, const Leaf& leaf,
                                          EncodedValues values);

// One for each encoding, in the file of its name.
std::unique_ptr<ValueDecoder> MakePlainDecoder(const Leaf& leaf, EncodedValues values);
std::unique_ptr<ValueDecoder> MakeByteStreamSplitDecoder(const Leaf& leaf, EncodedValues values);
std::unique_ptr<ValueDecoder> MakeDeltaBinaryPackedDecoder(const Leaf& leaf, EncodedValues values);
std::unique_ptr<ValueDecoder> MakeDeltaBytesDecoder(EncodedValues values, bool has_prefixes);

// Appends the wanted values of `out.width` bytes. `values` is padded, and starts at the window.
void AppendFixed(const uint8_t* values, const Selection& positions, DenseValues& out);

}  // namespace lakesift::parquet
