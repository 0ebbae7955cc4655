#include "sink/json_cells.h"
#include "sink/text_sinks.h"

namespace lakesift {
namespace {

// An object for each row, between `before` and `after`.
class Objects {
 public:
  Objects(const Schema& schema, std::string_view before, std::string_view after)
      : fields_(schema.fields), leads_(JsonLeads(schema.fields, after)) {
    leads_[0] = Bytes::CopyOf(AsBytes(std::string(before).append(leads_[0].text())));
  }

  Bytes Of(const RowBatch& batch, RowRange rows) const {
    return Stitch(leads_, rows, [&](size_t i, RowRange slice) {
      return JsonCells(batch.columns[i], slice, fields_[i], IsUuid(fields_[i]));
    });
  }

 private:
  std::vector<Field> fields_;
  std::vector<Bytes> leads_;
};

class JsonLines final : public Sink {
 public:
  JsonLines(const Schema& schema, const TextOutput& output)
      : output_(output), objects_(schema, "", "\n") {}

  void Start(const RowBatch& first) override {
    // Even a compressed file of no rows has some bytes.
    if (first.rows == 0) output_.Write("");
  }

  Commit Encode(const RowBatch& batch, RowRange rows) override {
    return output_.Encode(objects_.Of(batch, rows));
  }

  void Finish() override {}

 private:
  const TextOutput& output_;
  Objects objects_;
};

class JsonArray final : public Sink {
 public:
  JsonArray(const Schema& schema, const TextOutput& output)
      : output_(output), objects_(schema, ",\n", "") {}

  void Start(const RowBatch& /*first*/) override { output_.Write("["); }

  // Which piece is the first, and so has no comma, shows only when it is committed.
  Commit Encode(const RowBatch& batch, RowRange rows) override {
    const Bytes text = objects_.Of(batch, rows);
    return [this, text, commit = output_.Encode(text)] {
      std::exchange(is_first_, false) ? output_.Encode(text.From(1))() : commit();
    };
  }

  void Finish() override { output_.Write(is_first_ ? "]\n" : "\n]\n"); }

 private:
  const TextOutput& output_;
  Objects objects_;
  bool is_first_ = true;
};

}  // namespace

std::unique_ptr<Sink> JsonLinesSink(const Schema& schema, const TextOutput& output) {
  return std::make_unique<JsonLines>(schema, output);
}

std::unique_ptr<Sink> JsonArraySink(const Schema& schema, const TextOutput& output) {
  return std::make_unique<JsonArray>(schema, output);
}

}  // namespace lakesift
