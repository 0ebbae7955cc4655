#include "source/stream/stream_source.h"

#include <algorithm>
#include <system_error>

#include "base/runtime/tasks.h"
#include "column/arrow/import.h"
#include "column/type_traits.h"
#include "io/pipe.h"

namespace lakesift::stream {
namespace {

constexpr uint64_t kMostBlockRows = 65'536;

void Check(int status, ArrowArrayStream& stream) {
  if (status == 0) return;
  const char* message = stream.get_last_error(&stream);
  Fail(ErrorKind::kIo, "the Arrow stream failed: {}",
       message != nullptr ? message : std::generic_category().message(status));
}

Schema SchemaOf(ArrowArrayStream& stream) {
  ArrowOwner<ArrowSchema> schema;
  Check(stream.get_schema(&stream, schema.get()), stream);
  return ImportStreamSchema(*schema);
}

// The schema that one stream has, and where the source's columns are in it.
struct StreamShape {
  DataType type;
  std::vector<size_t> positions;
};

// Releasing it calls the user's code, which may block.
template <typename Struct>
std::shared_ptr<ArrowOwner<Struct>> NewOwner() {
  return {new ArrowOwner<Struct>, [](ArrowOwner<Struct>* owner) {
            try {
              RunBlocking([&] { delete std::exchange(owner, nullptr); });
            } catch (const std::exception&) {
              delete owner;  // There was no thread to be had.
            }
          }};
}

class ArrowBlock final : public Block {
 public:
  // Of the rows of `batch` from `offset` on.
  ArrowBlock(std::shared_ptr<const StreamShape> shape,
             std::shared_ptr<const ArrowOwner<ArrowArray>> batch, uint64_t offset, RowRange rows)
      : shape_(std::move(shape)), batch_(std::move(batch)), offset_(offset), rows_(rows) {}

  RowRange rows() const override { return rows_; }

  std::vector<Column> Convert(const ConvertRequest& request,
                              std::vector<Fault>& /*faults*/) const override {
    Selection rows = request.rows.Slice(request.rows.window());
    rows.MoveTo(offset_ + rows.window().begin);
    std::vector<Column> columns;
    for (FieldPath path : request.paths) {
      path[0] = shape_->positions[path[0]];
      columns.push_back(ImportColumn(**batch_, shape_->type, path, rows));
    }
    return columns;
  }

 private:
  std::shared_ptr<const StreamShape> shape_;
  std::shared_ptr<const ArrowOwner<ArrowArray>> batch_;
  uint64_t offset_;
  RowRange rows_;
};

class ArrowBlockStream final : public BlockStream {
 public:
  ArrowBlockStream(Source& source, const Schema& schema, std::span<const FieldPath> paths,
                   SourceRequest request) {
    std::vector<bool> is_needed(schema.fields.size());
    for (const FieldPath& path : paths) is_needed[path[0]] = true;
    request.columns.clear();
    for (size_t i = 0; i < is_needed.size(); ++i) {
      if (is_needed[i]) request.columns.push_back(schema.fields[i].name);
    }
    StreamShape shape{{TypeId::kStruct}, std::vector<size_t>(is_needed.size())};
    RunBlocking([&] {
      source.Open(request, stream_->get());
      if (stream_->get()->release == nullptr)
        Fail(ErrorKind::kInvalidArgument, "the source gave no stream");
      shape.type.children = SchemaOf(*stream_->get()).fields;
    });
    FieldMatcher matcher(shape.type.children, schema.fields);
    for (size_t i = 0; i < is_needed.size(); ++i) {
      if (!is_needed[i]) continue;
      const Field& field = schema.fields[i];
      const auto match = matcher.Find(i);
      if (!match || PlainType(shape.type.children[*match].type) != PlainType(field.type)) {
        FailBadData(
            "the source's schema has the column {}: {}, but its stream {}", field.name,
            field.type.ToString(),
            match ? "has it as " + shape.type.children[*match].type.ToString() : "does not");
      }
      shape.positions[i] = *match;
    }
    shape_ = std::make_shared<const StreamShape>(std::move(shape));
  }

  std::unique_ptr<Block> Next() override {
    while (!batch_ || offset_ >= static_cast<uint64_t>((**batch_).length)) {
      batch_ = NewOwner<ArrowArray>();
      offset_ = 0;
      ArrowArrayStream* const stream = stream_->get();
      RunBlocking([&] { Check(stream->get_next(stream, batch_->get()), *stream); });
      if ((**batch_).release == nullptr) return nullptr;
    }
    const uint64_t rows = std::min((**batch_).length - offset_, kMostBlockRows);
    auto block = std::make_unique<ArrowBlock>(shape_, batch_, offset_, RowRange{row_, row_ + rows});
    offset_ += rows;
    row_ += rows;
    return block;
  }

 private:
  std::shared_ptr<ArrowOwner<ArrowArrayStream>> stream_ = NewOwner<ArrowArrayStream>();
  std::shared_ptr<const StreamShape> shape_;
  std::shared_ptr<ArrowOwner<ArrowArray>> batch_;
  uint64_t offset_ = 0;
  uint64_t row_ = 0;
};

class StreamSource final : public Source {
 public:
  explicit StreamSource(ArrowArrayStream* stream) { *stream_.get() = std::exchange(*stream, {}); }

  std::string name() const override { return "<arrow stream>"; }
  Schema schema() const override { return SchemaOf(*stream_.get()); }
  bool is_repeatable() const override { return false; }
  void Open(const SourceRequest& /*request*/, ArrowArrayStream* out) override {
    *out = std::exchange(*stream_.get(), {});
  }

 private:
  mutable ArrowOwner<ArrowArrayStream> stream_;
};

class SourceFile final : public ForwardFile {
 public:
  SourceFile(std::shared_ptr<Source> source, std::optional<std::string> split)
      : source_(std::move(source)),
        schema_(source_->schema()),
        is_repeatable_(source_->is_repeatable()),
        split_(std::move(split)) {}

  bool is_repeatable() const { return is_repeatable_; }
  const Schema& schema() const override { return schema_; }

  std::unique_ptr<BlockStream> Open(const BlockRequest& request) const override {
    if (was_opened_.exchange(true) && !is_repeatable_) FailAlreadyRead();
    SourceRequest told = request.told != nullptr ? *request.told : SourceRequest();
    told.split = split_;
    return std::make_unique<ArrowBlockStream>(*source_, schema_, request.paths, std::move(told));
  }

  std::vector<FileCut> Cut(const BlockRequest& request, uint64_t target_bytes) const override {
    if (split_) return {{.token = split_}};
    std::optional<std::vector<SourceSplit>> splits;
    RunBlocking([&] { splits = source_->Splits(*request.told, target_bytes); });
    if (!splits)
      Fail(ErrorKind::kUnsupported, "only files can be split, and a Source that offers splits");
    std::vector<FileCut> cuts;
    for (SourceSplit& split : *splits)
      cuts.push_back({.size = split.statistics, .token = std::move(split.token)});
    return cuts;
  }

 private:
  std::shared_ptr<Source> source_;
  Schema schema_;
  bool is_repeatable_;
  std::optional<std::string> split_;
  mutable std::atomic<bool> was_opened_ = false;
};

class UserTable final : public TableSource, private Pushable {
 public:
  UserTable(std::shared_ptr<Source> source, const std::string& name, std::optional<FileRange> range)
      : source_(std::move(source)),
        file_(std::make_shared<const SourceFile>(source_, range ? range->cut.token : std::nullopt)),
        listing_{.parts = {{name}},
                 .files = {name},
                 .range = std::move(range),
                 .is_repeatable = file_->is_repeatable(),
                 .needs_consumer = true} {}

  const Listing& listing() const override { return listing_; }
  const Pushable* delegate() const override { return this; }

  TableFile Open(size_t /*part*/, const OpenOptions& /*options*/, const Expected& /*expected*/,
                 Counters& /*counters*/) const override {
    return {{.forward = file_}, listing_.parts[0].path};
  }

  StoredPart Store(size_t /*part*/) const override {
    return {.path = listing_.parts[0].path,
            .kind = std::string(kName),
            .details = std::make_shared<const JsonTree>(true),
            .source = source_};
  }

 private:
  SourceReply Applies(const SourceRequest& request) const override {
    return source_->Applies(request);
  }
  Statistics statistics() const override { return source_->statistics(); }

  std::shared_ptr<Source> source_;
  std::shared_ptr<const SourceFile> file_;
  Listing listing_;
};

}  // namespace

TableSourcePtr Open(std::shared_ptr<Source> source) {
  if (!source) Fail(ErrorKind::kInvalidArgument, "the source is null");
  const std::string name = source->name();
  return std::make_shared<const UserTable>(std::move(source), name, std::nullopt);
}

TableSourcePtr Restore(const StoredPart& part) {
  if (!part.source)
    Fail(ErrorKind::kInvalidArgument,
         "{}: the split was cut from a Source, so it must be read with one", part.path);
  return std::make_shared<const UserTable>(part.source, part.path, part.range);
}

std::shared_ptr<Source> OneShotSource(ArrowArrayStream* stream) {
  if (stream == nullptr || stream->release == nullptr)
    Fail(ErrorKind::kInvalidArgument, "the Arrow stream has already been released");
  return std::make_shared<StreamSource>(stream);
}

}  // namespace lakesift::stream
