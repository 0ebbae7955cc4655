#include "cuda/explain.h"

#include <set>

#include "base/text.h"
#include "cuda/program.h"
#include "cuda/routes.h"
#include "format/parquet/page_body.h"

namespace lakesift::cuda {
namespace {

using parquet::Encoding;

// Of a column that the kernels can decode.
std::vector<parquet::ChunkMetadata> ChunksOf(const HybridPlan& plan, size_t slot) {
  const size_t leaf = plan.file->file_schema().NodeAt(plan.columns[slot].path).first_leaf;
  std::vector<parquet::ChunkMetadata> chunks;
  for (size_t group = 0; group < plan.file->segments().size(); ++group)
    chunks.push_back(plan.file->footer().Chunk(group, leaf));
  return chunks;
}

// A footer lists the encodings of levels among those of values, so only these two tell anything.
std::string WhyNotByEncoding(const HybridPlan& plan, size_t slot) {
  for (const parquet::ChunkMetadata& chunk : ChunksOf(plan, slot)) {
    for (const Encoding encoding : {Encoding::kDeltaLengthByteArray, Encoding::kDeltaByteArray}) {
      if ((chunk.encodings >> static_cast<int>(encoding) & 1) != 0)
        return fmt::format("it has {} pages", NameOf(encoding));
    }
  }
  return "";
}

std::string RouteOfConjunct(const HybridPlan& plan, const Predicate& predicate) {
  const Program program(plan, predicate);
  if (!program.refusal().empty()) return fmt::format("CPU ({})", program.refusal());
  for (const size_t slot : predicate.slots) {
    if (const std::string why = WhyNotByEncoding(plan, slot); !why.empty())
      return fmt::format("CPU (column {}: {})", plan.columns[slot].field.name, why);
  }
  return "device";
}

std::string RouteOfColumn(const HybridPlan& plan, size_t slot, const Field& field) {
  std::string why(WhyNotReturned(plan, slot, field));
  if (why.empty()) why = WhyNotByEncoding(plan, slot);
  if (!why.empty()) return fmt::format("CPU, then uploaded ({})", why);
  std::set<std::string> codecs;
  for (const parquet::ChunkMetadata& chunk : ChunksOf(plan, slot)) {
    const Codec codec = parquet::CodecOf(chunk.codec);
    codecs.insert(codec == Codec::kNone
                      ? std::string(NameOf(codec))
                      : fmt::format("{} on {}", NameOf(codec),
                                    DecompressesOnHost(codec) ? "host threads" : "the device"));
  }
  if (codecs.empty()) return "device";
  return fmt::format("device ({})", Join(std::vector(codecs.begin(), codecs.end()), ", "));
}

}  // namespace

std::string Explain(const HybridPlan& plan, const Driver& driver) {
  std::string text = fmt::format("device: {}\n", driver.Describe());
  if (!plan.filter.empty()) text += "filter:\n";
  for (const Conjunct& conjunct : plan.filter)
    text += fmt::format("  {}: {}\n", conjunct.text, RouteOfConjunct(plan, *conjunct.predicate));
  text += "columns:\n";
  for (const Projection* columns : {&plan.filtered, &plan.payload}) {
    for (size_t i = 0; i < columns->slots.size(); ++i) {
      const Field& field = columns->schema->fields[i];
      text += fmt::format("  {}: {}\n", field.name, RouteOfColumn(plan, columns->slots[i], field));
    }
  }
  return text;
}

}  // namespace lakesift::cuda
