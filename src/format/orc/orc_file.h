#pragma once

#include "format/orc/metadata.h"
#include "format/orc/statistics.h"
#include "format/reader.h"

namespace lakesift::orc {

extern const Format kFormat;

// A segment: a stripe, or some whole row groups of a long one.
struct StripePart {
  size_t stripe = 0;
  RowRange rows;  // From the start of the stripe.
};

class OrcFile final : public FileReader {
 public:
  // `stored` is the stripes' statistics and then the footer, which start at `data_end`.
  OrcFile(PostScript postscript, const Bytes& stored, uint64_t data_end,
          const OpenOptions& options);

  const Schema& schema() const override { return schema_; }
  bool has_column_names() const override;
  std::span<const SegmentInfo> segments() const override { return segments_; }
  std::string_view segment_noun() const override;
  Bounds BoundsOf(size_t segment, const FieldPath& path) const override;
  Resumable<std::unique_ptr<SegmentReader>> OpenSegment(size_t segment,
                                                        const ReadContext& context) const override;
  Resumable<std::string> Describe() const override;

  const PostScript& postscript() const { return postscript_; }
  const Footer& footer() const { return footer_; }
  StripeFooter ParseStripeFooter(size_t stripe, const Bytes& stored) const;
  // Tells a stripe from those of all other files.
  uint64_t KeyOf(size_t stripe) const { return first_key_ + stripe; }

 private:
  void CutIntoSegments(size_t stripe);

  PostScript postscript_;
  Footer footer_;
  Schema schema_;
  Bytes statistics_;
  std::vector<std::vector<std::string_view>> stripe_statistics_;  // By stripe and column; or none.
  std::vector<SegmentInfo> segments_;
  std::vector<StripePart> parts_;  // One for each segment.
  uint64_t first_key_;
};

}  // namespace lakesift::orc
