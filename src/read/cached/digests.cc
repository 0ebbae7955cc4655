#include "read/cached/digests.h"

namespace lakesift {

DigestWriter ForSniffing(std::string_view path, const OpenOptions& options,
                         const Expected& expected) {
  DigestWriter writer;
  writer.Add(path).Add(options.format).Add(options.text);
  writer.Add(expected.fields).Add(expected.declared).Add(expected.precedent);
  return writer.Add(
      std::vector{expected.is_whole_schema, expected.has_all_columns, expected.keeps_null_types});
}

DigestWriter ForSegments(std::string_view format, const OpenOptions& options) {
  return DigestWriter()
      .Add(format)
      .Add(static_cast<uint64_t>(options.int96_unit))
      .Add(std::vector{options.verify_checksums, options.julian_dates});
}

DigestWriter ForText(const TextLayout& layout, uint64_t end) {
  DigestWriter writer;
  writer.Add(layout.format).Add(layout.options).Add(layout.schema.fields).Add(layout.declared);
  writer.Add(layout.start.byte).Add(layout.start.row).Add(end);
  writer.Add(layout.header).Add(layout.spare_fields).Add(layout.why_no_columns);
  return writer.Add(std::vector{layout.takes_common_nulls, layout.refuses_new_keys});
}

}  // namespace lakesift
