#include "source/sources.h"

#include <algorithm>

#include "base/text.h"
#include "source/database/database_source.h"
#include "source/delta/delta_source.h"
#include "source/folder/folder_source.h"
#include "source/iceberg/iceberg_source.h"
#include "source/paimon/paimon_source.h"
#include "source/stream/stream_source.h"
#include "table/metadata_files.h"
#include "table/versions.h"

namespace lakesift {
namespace {

// A table format. What none of them claims is read as plain files.
struct TableKind {
  std::string_view name;  // As OpenOptions::format and a stored split spell it.
  // Null if `sources` are not such a table; then it throws if the options ask for one. The result
  // may be an outline.
  TableSourcePtr (*try_open)(const std::shared_ptr<Storage>& storage,
                             const std::vector<std::string>& sources, const OpenOptions& options);
  // As RestoreSource.
  TableSourcePtr (*restore)(const StoredPart& part, const OpenOptions& options);
};

// Delta and Paimon tables may have Iceberg's metadata too, which can lag behind their own.
constexpr TableKind kKinds[] = {{delta::kName, delta::TryOpen, delta::Restore},
                                {paimon::kName, paimon::TryOpen, paimon::Restore},
                                {iceberg::kName, iceberg::TryOpen, iceberg::Restore}};

void CheckFormatName(std::string_view name) {
  std::vector<std::string> names = FileFormatNames();
  for (const TableKind& kind : kKinds) names.emplace_back(kind.name);
  const auto is_named = [&](const std::string& known) { return EqualsIgnoringCase(known, name); };
  if (name.empty() || std::ranges::any_of(names, is_named) || ForwardFormatNamed(name) != nullptr)
    return;
  Fail(ErrorKind::kInvalidArgument, "there is no format '{}'; the choices are {}", name,
       Join(names, ", "));
}

}  // namespace

TableSourcePtr OpenSource(const std::vector<std::string>& names, const OpenOptions& options,
                          bool may_outline) {
  if (names.empty()) Fail(ErrorKind::kInvalidArgument, "the list of sources is empty");
  CheckFormatName(options.format);
  if (TableSourcePtr database = database::TryOpen(names, options)) return database;
  if (options.catalog) return iceberg::OpenInCatalog(names, options);
  if (!options.catalog_options.empty())
    Fail(ErrorKind::kInvalidArgument, "catalog_options need a catalog");
  const auto storage = std::make_shared<Storage>(options);
  const std::vector<std::string> sources = storage->WithoutFileUrls(names);
  for (const TableKind& kind : kKinds) {
    if (const TableSourcePtr table = kind.try_open(storage, sources, options)) {
      const Listing& listing = table->listing();
      return listing.is_outline && !listing.can_wait && !may_outline ? table->Expand({Filter()}, {})
                                                                     : table;
    }
  }
  if (CountChoices(options.version()) > 0 || options.version().branch)
    FailNotATable(
        *storage, sources,
        "snapshot, tag, as_of and branch are for the folder of one Iceberg, Delta or Paimon table");
  return folder::Open(storage, sources, options, may_outline);
}

TableSourcePtr OpenSource(std::shared_ptr<Source> source, const OpenOptions& options) {
  CheckFormatName(options.format);
  return stream::Open(std::move(source));
}

std::vector<std::string> StoredKinds() {
  std::vector<std::string> names = {std::string(stream::kName), std::string(database::kName)};
  for (const TableKind& kind : kKinds) names.emplace_back(kind.name);
  return names;
}

TableSourcePtr RestoreSource(const StoredPart& part, const OpenOptions& options) {
  CheckFormatName(options.format);
  if (part.kind == stream::kName) return stream::Restore(part);
  if (part.kind == database::kName) return database::Restore(part, options);
  for (const TableKind& kind : kKinds) {
    if (kind.name == part.kind) return kind.restore(part, options);
  }
  return folder::Restore(part, options);
}

void ForgetVersionOptions(OpenOptions& options) {
  options.version() = {};
  options.catalog.reset();
}

}  // namespace lakesift
