#include "format/arrow/arrow_file.h"

#include <set>

#include "base/fail.h"
#include "base/runtime/lasting_mutex.h"
#include "base/terminal_text.h"
#include "base/text.h"
#include "column/gather.h"
#include "column/type_traits.h"
#include "format/arrow/messages.h"

namespace lakesift::arrow {
namespace {

using Dictionaries = std::map<int64_t, std::shared_ptr<const Dictionary>>;

// The buffers of one field of one batch, from the file to its column.
class FieldBytes {
 public:
  FieldBytes(const BatchLayout& batch, const StoredField& field, Place place, bool as_values)
      : batch_(batch), field_(field), place_(place), as_values_(as_values) {
    Place end = place;
    end.Skip(field, batch, as_values);
    ranges_.assign(batch.buffers.begin() + static_cast<ptrdiff_t>(place.buffer),
                   batch.buffers.begin() + static_cast<ptrdiff_t>(end.buffer));
  }

  const std::vector<ByteRange>& ranges() const { return ranges_; }

  Column Decode(const std::vector<Bytes>& stored, const Dictionaries& dictionaries,
                Counters& counters) const {
    const auto buffer = [&](size_t index) {
      Bytes bytes = Inflate(stored[index - place_.buffer], batch_.codec);
      if (batch_.codec != Codec::kNone) counters.Add(&Metrics::bytes_decompressed, bytes.size());
      return bytes;
    };
    const auto dictionary = [&](int64_t id) -> const Dictionary& {
      const auto found = dictionaries.find(id);
      if (found == dictionaries.end()) FailBadData("the dictionary {} is missing", id);
      return *found->second;
    };
    return arrow::Decode(field_, place_, {batch_, buffer, dictionary}, as_values_);
  }

 private:
  const BatchLayout& batch_;
  const StoredField& field_;
  Place place_;
  bool as_values_;
  std::vector<ByteRange> ranges_;
};

class ArrowFile final : public FileReader {
 public:
  explicit ArrowFile(Messages messages) : messages_(std::move(messages)) {
    std::erase_if(messages_.batches, [](const RecordBatch& one) { return one.layout.rows == 0; });
    for (const RecordBatch& batch : messages_.batches)
      segments_.push_back({rows(), batch.layout.rows, batch.layout.bytes});
    if (rows() > kMaxFileRows) FailBadData("the file claims {} rows", rows());
    for (size_t i = 0; i < messages_.dictionaries.size(); ++i)
      by_id_[messages_.dictionaries[i].id].push_back(i);
  }

  const Messages& messages() const { return messages_; }
  const Schema& schema() const override { return messages_.schema.schema; }
  std::span<const SegmentInfo> segments() const override { return segments_; }
  std::string_view segment_noun() const override { return "record batch"; }
  Bounds BoundsOf(size_t /*segment*/, const FieldPath& /*path*/) const override { return {}; }

  Resumable<std::unique_ptr<SegmentReader>> OpenSegment(size_t segment,
                                                        const ReadContext& context) const override;

  Resumable<std::string> Describe() const override {
    const std::vector<RecordBatch>& batches = messages_.batches;
    TextTable summary("ll");
    summary.AddRow({"format", messages_.is_stream ? "Arrow IPC stream" : "Arrow IPC file"});
    summary.AddRow({"rows", FormatCount(rows())});
    summary.AddRow({"record batches", FormatCount(batches.size())});
    if (!batches.empty()) summary.AddRow({"codec", std::string(NameOf(batches[0].layout.codec))});
    TextTable columns("ll");
    columns.AddRow({"column", "type"});
    columns.AddRule();
    for (const Field& field : schema().fields) columns.AddRow({field.name, field.type.ToString()});
    co_return summary.Flush() + "\n" + columns.Flush() +
        "\nArrow has no statistics, so a filter reads all of its columns.\n";
  }

  // Adds those that `field` uses at any depth, as the first `in_force` dictionary batches have
  // them.
  Resumable<> LoadDictionaries(const StoredField& field, size_t in_force, Counters& counters,
                               Dictionaries& loaded) const {
    for (const StoredField& child : field.children)
      co_await LoadDictionaries(child, in_force, counters, loaded);
    const auto own = field.dictionary_id ? by_id_.find(*field.dictionary_id) : by_id_.end();
    if (own == by_id_.end()) co_return;
    const auto end = std::ranges::lower_bound(own->second, in_force);
    if (end == own->second.begin()) co_return;
    const Kept kept = KeptFor(own->first);
    auto first = end - 1;
    const auto is_kept = [&] { return kept.dictionary && kept.last_batch == *first; };
    while (!is_kept() && first != own->second.begin() && messages_.dictionaries[*first].is_delta)
      --first;
    std::vector<Column> parts;
    if (is_kept()) {
      loaded[own->first] = kept.dictionary;
      if (++first == end) co_return;
      parts.push_back(kept.dictionary->entries);
    }
    for (; first != end; ++first) {
      const FieldBytes bytes(messages_.dictionaries[*first].layout, field, {}, true);
      const std::vector<Bytes> stored = co_await Fetch(bytes.ranges());
      parts.push_back(DecodedDeeply(bytes.Decode(stored, loaded, counters)));
      if (parts.back().type != parts[0].type) FailBadData("a dictionary has two types");
    }
    const auto dictionary = std::make_shared<const Dictionary>(Concatenated(parts));
    // It outlives the run.
    dictionary->entries.LeaveBudget();
    loaded[own->first] = dictionary;
    const std::lock_guard lock(mutex_);
    kept_[own->first] = {end[-1], dictionary};
  }

 private:
  // The last state of each dictionary, which the next batch most likely has too.
  struct Kept {
    size_t last_batch = 0;
    std::shared_ptr<const Dictionary> dictionary;
  };

  Kept KeptFor(int64_t id) const {
    const std::lock_guard lock(mutex_);
    return kept_[id];
  }

  Messages messages_;
  std::vector<SegmentInfo> segments_;
  std::map<int64_t, std::vector<size_t>> by_id_;  // The batches of each dictionary.
  mutable BriefMutex mutex_;
  mutable std::map<int64_t, Kept> kept_;
};

Column RowsOf(const Column& whole, const Selection& rows) {
  if (rows.window().begin == 0 && rows.size() == whole.length) return Filtered(whole, rows);
  std::vector<RowRef> refs;
  refs.reserve(rows.count());
  rows.ForEachOffset([&](size_t offset) {
    refs.push_back({0, static_cast<uint32_t>(rows.window().begin + offset)});
  });
  const Column* const sources[] = {&whole};
  return Gather(whole.type, sources, refs);
}

// Buffers are compressed whole, so a column is loaded whole.
class FieldReader final : public ColumnReader {
 public:
  // `inner` leads from `field` to the one that is wanted.
  FieldReader(const ArrowFile& file, const RecordBatch& batch, const StoredField& field,
              Place place, FieldPath inner, Counters& counters)
      : file_(file),
        batch_(batch),
        field_(field),
        bytes_(batch.layout, field, place, false),
        inner_(std::move(inner)),
        counters_(counters) {}

  ColumnCost cost() const override {
    constexpr uint64_t kUsualRatio = 4;
    uint64_t stored = 0;
    for (const ByteRange& range : bytes_.ranges()) stored += range.length;
    const uint64_t decoded = stored * (batch_.layout.codec == Codec::kNone ? 1 : kUsualRatio);
    return {stored, decoded, decoded};
  }

  Resumable<> Load(const Selection& rows) override {
    if (rows.empty() || stored_ || whole_) co_return;
    co_await file_.LoadDictionaries(field_, batch_.dictionaries, counters_, dictionaries_);
    stored_ = co_await Fetch(bytes_.ranges());
  }

  Column Read(const Selection& rows, bool /*will_reread*/) override {
    if (!whole_ && stored_) {
      Column column = bytes_.Decode(*stored_, dictionaries_, counters_);
      if (column.length != batch_.layout.rows)
        FailBadData("it has {} rows where its batch has {}", column.length, batch_.layout.rows);
      whole_ = FieldOf(std::move(column), inner_);
      stored_.reset();
    }
    return whole_ ? RowsOf(*whole_, rows) : FieldOf(NullColumn(PlainType(field_.type), 0), inner_);
  }

  void ReleaseAll() override {
    stored_.reset();
    whole_.reset();
  }

 private:
  const ArrowFile& file_;
  const RecordBatch& batch_;
  const StoredField& field_;
  const FieldBytes bytes_;
  const FieldPath inner_;
  Counters& counters_;
  Dictionaries dictionaries_;
  std::optional<std::vector<Bytes>> stored_;
  std::optional<Column> whole_;
};

class BatchReader final : public SegmentReader {
 public:
  BatchReader(const ArrowFile& file, size_t segment, Counters& counters)
      : file_(file), batch_(file.messages().batches[segment]), counters_(counters) {
    Place place;
    for (const StoredField& field : file.messages().schema.stored) {
      places_.push_back(place);
      place.Skip(field, batch_.layout);
    }
  }

  std::unique_ptr<ColumnReader> OpenColumn(const FieldPath& path) override {
    return std::make_unique<FieldReader>(file_, batch_, file_.messages().schema.stored[path[0]],
                                         places_[path[0]], FieldPath(path.begin() + 1, path.end()),
                                         counters_);
  }

 private:
  const ArrowFile& file_;
  const RecordBatch& batch_;
  Counters& counters_;
  std::vector<Place> places_;
};

Resumable<std::unique_ptr<SegmentReader>> ArrowFile::OpenSegment(size_t segment,
                                                                 const ReadContext& context) const {
  co_return std::make_unique<BatchReader>(*this, segment, context.counters);
}

// Text may end with the same letters, but not with the size of a footer before them.
bool Recognises(const FileTail& tail) {
  const std::string_view end = tail.bytes.text();
  return end.size() > 10 && end.ends_with(kMagic) && end[end.size() - kMagic.size() - 1] == '\0';
}

Resumable<std::shared_ptr<const FileReader>> Open(FileTail tail, OpenOptions /*options*/) {
  co_return std::make_shared<const ArrowFile>(co_await ReadMessages(std::move(tail)));
}

}  // namespace

const Format kFormat = {"arrow", ".arrow", Recognises, Open};

bool StartsAsArrow(std::string_view head) {
  using std::string_view_literals::operator""sv;
  return head.starts_with("ARROW1\0\0"sv) || head.starts_with("\xFF\xFF\xFF\xFF") ||
         head.starts_with("FEA1\0"sv);
}

}  // namespace lakesift::arrow
