#include "table/open_table.h"

#include <algorithm>
#include <cassert>
#include <cmath>

#include "base/runtime/fork_lock.h"
#include "base/runtime/kept_state_lock.h"
#include "column/annotations.h"
#include "column/type_traits.h"

namespace lakesift {

OpenTable::OpenTable(TableSourcePtr source, OpenOptions options, std::optional<TableSchema> schema)
    : options_(std::move(options)), columns_(std::move(schema)) {
  shared_->source = std::move(source);
  shared_->versions.resize(parts().size());
  AddWarnings(listing().warnings);
  for (const Part& part : parts()) sizes_.push_back(part.size);
  if (!columns_) return;
  ready_columns_ = &*columns_;
  if (const auto& first = columns_->first) {
    shared_->versions[first->number] = first->version;
    sizes_[first->number] = first->statistics();
  }
}

std::shared_ptr<const OpenTable> OpenTable::WithSchema(Schema schema) const {
  const auto table = std::make_shared<OpenTable>(shared_->source, options_);
  table->shared_ = shared_;
  table->options_.schema = std::move(schema);
  table->options_.types.clear();
  return table;
}

std::shared_ptr<const OpenTable> OpenTable::Whole(size_t threads) const {
  if (!listing().is_outline) return shared_from_this();
  if (const auto lock = LockToReadKeptState(); whole_) return whole_;
  const auto whole = std::make_shared<OpenTable>(source().Expand({Filter(), {}, threads}, {}),
                                                 options_, columns());
  whole->keeps_metadata_ = keeps_metadata_;
  prefers_whole_ = true;
  const LockToChangeKeptState lock;
  if (!whole_) whole_ = whole;
  return whole_;
}

void OpenTable::NoteExpansion(const Listing& expanded) const {
  // Going through a longer list takes as long as reading the manifests that a filter leaves.
  constexpr uint64_t kMostKeptParts = 20'000;
  const Metrics& skipped = expanded.skipped;
  if (expanded.parts.size() + skipped.files_skipped_by_partition +
          skipped.files_skipped_by_statistics <=
      kMostKeptParts)
    prefers_whole_ = true;
}

void OpenTable::ExpectFullScan() const {
  if (ready_columns_ == nullptr && !options_.schema && !options_.union_by_name)
    source().ExpectFullScan();
}

const TableSchema& OpenTable::columns(size_t threads) const {
  if (const TableSchema* ready = ready_columns_) return *ready;
  const std::lock_guard lock(columns_mutex_.get());
  if (!columns_) {
    Counters uncounted;
    const auto open = [&](size_t number, const Expected& expected) {
      const auto open_it = [&] { return OpenPinned(number, expected, uncounted); };
      return keeps_metadata_ ? kept_.Get(number, parts()[number].is_remote, open_it, false)
                             : open_it();
    };
    TableSchema found = TableSchema::Of(listing(), options_, threads, open);
    const auto no_fork = HoldOffFork();
    columns_ = std::move(found);
    ready_columns_ = &*columns_;
  }
  return *ready_columns_;
}

std::optional<VirtualColumn> OpenTable::VirtualColumnAt(const FieldPath& path) const {
  const size_t stored = schema().fields.size();
  return path[0] < stored ? std::nullopt
                          : std::optional(static_cast<VirtualColumn>(path[0] - stored));
}

const KeyValue* OpenTable::PartitionValue(size_t file, const FieldPath& path) const {
  const std::optional<size_t> key = VirtualColumnAt(path) ? std::nullopt : columns().keys[path[0]];
  if (!key) return nullptr;
  const Partition& partition = parts()[file].partition;
  const auto found = std::find_if(partition.rbegin(), partition.rend(), [&](const KeyValue& entry) {
    return entry.key == listing().keys[*key].name;
  });
  return found == partition.rend() ? nullptr : &*found;
}

bool OpenTable::TakesColumnsOfAnother(size_t file) const {
  return columns().first && columns().first->number != file;
}

std::optional<size_t> OpenTable::ListedColumnOf(const ColumnRef& column) const {
  const std::optional<Schema>& own = listing().schema;
  if (!own || column.path.size() > 1 || VirtualColumnAt(column.path)) return std::nullopt;
  const std::optional<size_t> match = columns().listed[column.path[0]];
  // The bounds that a table format has for these are not those of their bytes.
  if (!match || !column.within.empty() || IsOpaque(own->fields[*match])) return std::nullopt;
  return own->fields[*match].type == PlainType(column.field.type) ? match : std::nullopt;
}

FieldPath OpenTable::ListedPathOf(const ColumnRef& column) const {
  if (VirtualColumnAt(column.path) || !column.within.empty()) return {};
  FieldPath path = column.path;
  const std::optional<size_t> top =
      ListedColumnOf(path.size() == 1 ? column : ColumnRef{{path[0]}, fields()[path[0]]});
  if (!top) return {};
  path[0] = *top;
  const std::optional<Schema>& own = listing().schema;
  return own && IsOpaque(FieldAt(own->fields, path)) ? FieldPath() : path;
}

Statistics OpenTable::statistics() const {
  if (const Pushable* delegate = source().delegate()) return delegate->statistics();
  if (!listing().is_repeatable) return {};
  columns();
  auto lock = LockToReadKeptState();
  const std::vector<Statistics> sizes = sizes_;
  lock.unlock();

  uint64_t rows = 0;
  uint64_t bytes_of_rows = 0;
  uint64_t bytes = 0;
  bool exact = true;
  for (size_t number = 0; number < sizes.size(); ++number) {
    const Statistics& file = sizes[number];
    const Part& part = parts()[number];
    if (!file.bytes && part.is_remote) return {};
    const uint64_t size =
        file.bytes ? *file.bytes
                   : WithPlace([&] { return part.path; }, [&] { return LocalFileSize(part.path); });
    rows += file.rows.value_or(0);
    bytes_of_rows += file.rows ? size : 0;
    bytes += size;
    exact &= file.exact;
  }
  if (exact) return {rows, bytes, true};
  if (bytes_of_rows == 0) return {.bytes = bytes};
  return {std::llround(static_cast<double>(rows) * static_cast<double>(bytes) /
                       static_cast<double>(bytes_of_rows)),
          bytes};
}

void OpenTable::StartRun() const {
  assert(!listing().is_outline);
  if (!listing().is_repeatable && shared_->has_run.exchange(true))
    WithPlace([&] { return parts()[0].path; }, FailAlreadyRead);
}

TableFile OpenTable::Open(size_t number, Counters& counters) const {
  const TableSchema& table = columns();
  if (table.first && table.first->number == number) {
    table.first->CheckUnchanged();
    return *table.first;
  }
  const auto open = [&] {
    TableFile file = OpenPinned(number, table.expected, counters);
    CheckBelongs(file);
    return file;
  };
  return keeps_metadata_ ? kept_.Get(number, parts()[number].is_remote, open, true) : open();
}

TableFile OpenTable::OpenPinned(size_t number, const Expected& expected, Counters& counters) const {
  TableFile file = source().Open(number, options_, expected, counters);
  file.number = number;
  const LockToChangeKeptState lock;
  std::optional<FileVersion>& pinned = shared_->versions[number];
  if (!pinned) pinned = file.version;
  WithPlace([&] { return file.path; }, [&] { CheckSameVersion(*pinned, file.version); });
  const bool tells_size = !listing().schema || (file.reader && !parts()[number].hides_rows);
  if (!sizes_[number].exact && tells_size) sizes_[number] = file.statistics();
  return file;
}

// Any text reads as CSV, so a stray README would otherwise give rows of nulls.
void OpenTable::CheckBelongs(const TableFile& file) const {
  const TableSchema& table = columns();
  const std::vector<Field>& wanted = table.expected.fields;
  const bool involves_text =
      file.text() != nullptr || (table.first && table.first->text() != nullptr);
  if (!involves_text || file.schema().fields.empty() || wanted.empty() || listing().range) return;
  FieldMatcher matcher(file.schema().fields, wanted);
  for (size_t i = 0; i < wanted.size(); ++i) {
    if (matcher.Find(i)) return;
  }
  FailBadData(
      "{}: the file has none of the table's columns, such as '{}'{}; leave it out with a glob, or "
      "set header or union_by_name",
      file.path, wanted[0].name, table.first ? " of " + table.first->path : "");
}

std::optional<uint64_t> OpenTable::RowsOf(size_t number) const {
  const auto lock = LockToReadKeptState();
  return sizes_[number].exact ? sizes_[number].rows : std::nullopt;
}

void OpenTable::NoteRows(size_t number, uint64_t rows) const {
  const LockToChangeKeptState lock;
  sizes_[number] = {rows, sizes_[number].bytes, true};
}

}  // namespace lakesift
