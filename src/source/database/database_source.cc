#include "source/database/database_source.h"

#include <algorithm>
#include <filesystem>

#include "base/runtime/kept_state_lock.h"
#include "base/terminal_text.h"
#include "base/text.h"
#include "column/type_traits.h"
#include "expr/syntax/literal.h"
#include "source/database/condition.h"
#include "source/database/postgres/postgres.h"
#include "source/database/postgres/url.h"
#include "source/database/reading.h"
#include "source/database/sqlite/sqlite.h"
#include "table/versions.h"

namespace lakesift::database {
namespace {

constexpr uint64_t kSplitVersion = 6;

std::string ToToken(const SplitRange& split) {
  const Range& range = split.range;
  return JsonTree::Object({{"begin", OrNull(range.begin)},
                           {"end", OrNull(range.end)},
                           {"pages", range.is_of_pages},
                           {"storage", split.storage_version}})
      .ToJson();
}

SplitRange FromToken(const std::string& token) {
  const JsonTree json = JsonTree::Parse(token);
  const auto bound = [&](const char* name) {
    return json[name].is_null() ? std::nullopt : std::optional(json[name].integer());
  };
  return {{bound("begin"), bound("end"), json["pages"].truth()}, json["storage"].text()};
}

// What a split needs to stay as it is.
JsonTree ShapeOf(const Layout& layout) {
  const auto entry = [](const SqlColumn& one) { return one.field.name + " " + one.type_name; };
  return JsonTree::Object({{"columns", ArrayOf(layout.columns, entry)}, {"key", layout.key_name}});
}

std::vector<SqlColumn> DeclaredColumns(const Relation& relation, const Expected& expected) {
  std::vector<SqlColumn> columns = relation.layout().columns;
  std::vector<Field> fields;
  for (const SqlColumn& column : columns) fields.push_back(column.field);
  FieldMatcher matcher(fields, expected.fields);
  for (size_t i = 0; i < expected.fields.size(); ++i) {
    const std::optional<size_t> match = expected.declared[i] ? matcher.Find(i) : std::nullopt;
    const DataType type = PlainType(expected.fields[i].type);
    if (!match || type == PlainType(fields[*match].type)) continue;
    if (auto other = relation.ReadAs(columns[*match], type)) columns[*match] = std::move(*other);
  }
  return columns;
}

class DatabaseFile final : public ForwardFile {
 public:
  DatabaseFile(RelationPtr relation, const Expected& expected, std::optional<SplitRange> split)
      : relation_(std::move(relation)),
        columns_(DeclaredColumns(*relation_, expected)),
        split_(std::move(split)) {
    for (const SqlColumn& column : columns_) schema_.fields.push_back(column.field);
  }

  const Schema& schema() const override { return schema_; }

  std::unique_ptr<BlockStream> Open(const BlockRequest& request) const override {
    std::vector<size_t> wanted;
    for (const FieldPath& path : request.paths) wanted.push_back(path[0]);
    return StartReading(relation_,
                        std::make_shared<const Fetch>(*relation_, columns_, wanted, *request.told),
                        split_, request);
  }

  std::vector<FileCut> Cut(const BlockRequest& /*request*/, uint64_t target_bytes) const override {
    if (split_) return {{.token = ToToken(*split_)}};
    return adbc::Consult<std::vector<FileCut>>([relation = relation_,
                                                target_bytes](adbc::Crew& crew) {
      const std::shared_ptr<adbc::Connection> connection = relation->Connect(crew);
      const Division division = relation->Divide(*connection, target_bytes);
      const std::string version = division.is_physical ? relation->StorageVersion(*connection) : "";
      Statistics share = relation->Estimate(*connection);
      if (share.rows) *share.rows /= division.size();
      if (share.bytes) *share.bytes /= division.size();
      std::vector<FileCut> cuts;
      for (size_t i = 0; i < division.size(); ++i)
        cuts.push_back({.size = share, .token = ToToken({division.RangeAt(i), version})});
      return cuts;
    });
  }

  Metadata Explain(const SourceRequest& request) const {
    std::vector<Field> named;
    for (const std::string& name : request.columns) named.push_back({name});
    FieldMatcher matcher(schema_.fields, named);
    std::vector<size_t> wanted;
    for (size_t i = 0; i < named.size(); ++i) {
      if (const std::optional<size_t> column = matcher.Find(i)) wanted.push_back(*column);
    }
    const Fetch fetch(*relation_, columns_, wanted, request);
    Metadata lines = {
        {"sql", relation_->SqlOf(fetch.select(), split_.value_or(SplitRange()).range)}};
    std::vector<std::string> values;
    for (const Column& value : fetch.select().parameters)
      values.push_back(ToString(ValueAt(value, 0)));
    if (!values.empty()) lines.emplace_back("parameters", Listed(std::move(values), 10));
    return lines;
  }

 private:
  RelationPtr relation_;
  std::vector<SqlColumn> columns_;
  std::optional<SplitRange> split_;
  Schema schema_;
};

// Where a database is: as it is shown, as a split stores it, and as it is opened.
struct Place {
  static Place Of(const std::string& source) {
    if (!postgres::IsUrl(source)) {
      const std::string absolute = std::filesystem::absolute(source);
      return {source, absolute, absolute};
    }
    const std::string shown = postgres::Url::Parse(source).shown;
    return {shown, shown, source};
  }

  std::string shown;
  std::string stored;
  std::string secret;
};

RelationPtr OpenRelation(const Place& place, const OpenOptions& options) {
  return WithPlace([&] { return place.shown; },
                   [&] {
                     if (options.table && options.query)
                       Fail(ErrorKind::kInvalidArgument, "set either table or query, and not both");
                     const std::string text =
                         place.secret + options.table.value_or("") + options.query.value_or("");
                     if (text.find('\0') != std::string::npos)
                       Fail(ErrorKind::kInvalidArgument,
                            "a name or a query cannot hold a NUL character");
                     const Subject subject{options.table, options.query};
                     return postgres::IsUrl(place.secret)
                                ? postgres::Open(postgres::Url::Parse(place.secret), subject)
                                : sqlite::Open(place.secret, subject);
                   });
}

class DatabaseTable final : public TableSource, private Pushable {
 public:
  DatabaseTable(Place place, const OpenOptions& options, std::optional<FileRange> range)
      : place_(std::move(place)),
        relation_(OpenRelation(place_, options)),
        listing_{.parts = {{place_.shown}},
                 .files = {place_.shown},
                 .range = std::move(range),
                 .has_positions = false} {
    if (!postgres::IsUrl(place_.stored)) listing_.other_inputs.push_back(place_.stored);
    if (listing_.range) {
      split_ = FromToken(listing_.range->cut.token.value_or(""));
      return;
    }
    for (const SqlColumn& column : layout().columns) {
      if (!column.type_name.empty() || options.schema || options.types.contains(column.field.name))
        continue;
      listing_.warnings.push_back(fmt::format(
          "{}: column {} has no declared type, so it is read as text; declare one with types",
          place_.shown, column.field.name));
    }
  }

  const Layout& layout() const { return relation_->layout(); }
  const Listing& listing() const override { return listing_; }
  const Pushable* delegate() const override { return this; }

  TableFile Open(size_t /*part*/, const OpenOptions& /*options*/, const Expected& expected,
                 Counters& /*counters*/) const override {
    return {{.forward = std::make_shared<const DatabaseFile>(relation_, expected, split_)},
            place_.shown};
  }

  StoredPart Store(size_t /*part*/) const override {
    return {.path = place_.shown,
            .range = {.location = place_.stored, .secret_location = place_.secret},
            .kind = std::string(kName),
            .details = std::make_shared<const JsonTree>(ShapeOf(layout())),
            .split_version = kSplitVersion};
  }

  std::optional<std::string> Describe() const override {
    TextTable summary("ll");
    summary.AddRow({"reads", layout().label});
    const Statistics size = statistics();
    if (size.rows) summary.AddRow({"rows", "about " + FormatCount(*size.rows)});
    if (size.bytes) summary.AddRow({"size", FormatBytes(*size.bytes)});
    if (!layout().key_name.empty()) summary.AddRow({"key", layout().key_name});
    TextTable columns("lll");
    columns.AddRow({"column", "type", "in the database"});
    columns.AddRule();
    for (const SqlColumn& column : layout().columns)
      columns.AddRow({column.field.name, column.field.type.ToString(), column.type_name});
    return summary.Flush() + "\n" + columns.Flush();
  }

 private:
  SourceReply Applies(const SourceRequest& request) const override {
    Select select;
    SourceReply reply{.order = AddOrder(*relation_, request.order, select), .limit = true};
    for (size_t i = 0; i < request.conjuncts.size(); ++i) {
      if (AddCondition(*relation_, request.conjuncts[i], select)) reply.conjuncts.push_back(i);
    }
    return reply;
  }

  Statistics statistics() const override {
    if (listing_.range) return listing_.range->cut.size;
    if (const auto lock = LockToReadKeptState(); estimate_) return *estimate_;
    const auto estimate =
        WithPlace([&] { return place_.shown; },
                  [&] {
                    return adbc::Consult<Statistics>([relation = relation_](adbc::Crew& crew) {
                      return relation->Estimate(*relation->Connect(crew));
                    });
                  });
    const LockToChangeKeptState lock;
    return estimate_.emplace(estimate_.value_or(estimate));
  }

  bool has_corrupt_records() const override { return true; }

  Metadata Explain(const SourceRequest& request, const Expected& expected) const override {
    return DatabaseFile(relation_, expected, split_).Explain(request);
  }

  Place place_;
  RelationPtr relation_;
  Listing listing_;
  std::optional<SplitRange> split_;
  mutable std::optional<Statistics> estimate_;
};

}  // namespace

TableSourcePtr TryOpen(const std::vector<std::string>& sources, const OpenOptions& options) {
  const std::string& first = sources[0];
  const bool has_server = std::ranges::any_of(sources, postgres::IsUrl);
  if (!has_server && !options.table && !options.query) return nullptr;
  const bool is_local = first.find("://") == std::string::npos && !options.storage.file_system;
  if (sources.size() > 1) Fail(ErrorKind::kInvalidArgument, "a database must be the only source");
  if (!has_server && !is_local)
    Fail(ErrorKind::kInvalidArgument,
         "table and query are for a postgresql:// URL, or the path of a local SQLite file");
  // A mangled URL, or libpq's other form, is no file's name and may hold a password.
  if (std::error_code error; !has_server && !std::filesystem::is_regular_file(first, error)) {
    const bool may_show = first.find_first_of("@=") == std::string::npos;
    Fail(ErrorKind::kNotFound,
         "{}: {}; table and query are for a SQLite file or a postgresql:// URL",
         may_show ? first : "the source",
         std::filesystem::is_directory(first, error) ? "it is a folder" : "there is no such file");
  }
  if (CountChoices(options.version()) > 0 || options.version().branch || options.catalog ||
      !options.format.empty())
    Fail(ErrorKind::kInvalidArgument,
         "a database takes none of format, snapshot, tag, as_of, branch and catalog");
  return std::make_shared<const DatabaseTable>(Place::Of(first), options, std::nullopt);
}

TableSourcePtr Restore(const StoredPart& part, const OpenOptions& options) {
  const FileRange& range = part.range;
  if (!range.cut.token || !part.details)
    Fail(ErrorKind::kInvalidArgument, "the split has no range");
  if (options.storage.file_system)
    Fail(ErrorKind::kInvalidArgument, "a database cannot be read through a file system");
  const auto table = std::make_shared<const DatabaseTable>(
      Place{part.path, range.location,
            range.secret_location.empty() ? range.location : range.secret_location},
      options, range);
  if (ShapeOf(table->layout()).ToJson() != part.details->ToJson())
    Fail(ErrorKind::kIo, "{}: the columns of {} have changed since the split was cut", part.path,
         table->layout().label);
  return table;
}

}  // namespace lakesift::database
