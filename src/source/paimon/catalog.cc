#include "source/paimon/catalog.h"

#include <algorithm>
#include <charconv>
#include <set>

#include "base/runtime/tasks.h"
#include "base/text.h"
#include "source/paimon/live_files.h"

#include "table/versions.h"

namespace lakesift::paimon {
namespace {

void Override(Options& options, const Options& overrides) {
  for (const auto& [name, value] : overrides) {
    options[name] = value;
    if (value.empty()) options.erase(name);
  }
}

Definition WithOptions(Definition definition, const Options& overrides) {
  Override(definition.options, overrides);
  return definition;
}

std::optional<int64_t> NumberOption(const Options& options, const std::string& name) {
  if (!options.contains(name)) return std::nullopt;
  const std::string& text = options.at(name);
  int64_t number = 0;
  const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), number);
  if (error != std::errc() || end != text.data() + text.size())
    Fail(ErrorKind::kInvalidArgument, "the Paimon option {} takes a whole number, not '{}'", name,
         text);
  return number;
}

// Paimon's own options choose a snapshot where nothing else has.
void ChooseByOptions(const Options& table_options, PaimonOptions& options) {
  if (CountChoices(options) > 0) return;
  options.snapshot = NumberOption(table_options, "scan.snapshot-id");
  if (table_options.contains("scan.tag-name")) options.tag = table_options.at("scan.tag-name");
  if (const auto millis = NumberOption(table_options, "scan.timestamp-millis"))
    options.as_of = Timestamp{*millis / 1000, *millis % 1000 * 1'000'000};
}

std::optional<Snapshot> LastAtOrBefore(const Store& store, const std::vector<int64_t>& ids,
                                       int64_t millis) {
  const auto later = std::ranges::partition_point(
      ids, [&](int64_t id) { return store.ReadSnapshot(id).millis <= millis; });
  return later == ids.begin() ? std::nullopt : std::optional(store.ReadSnapshot(*std::prev(later)));
}

std::optional<Snapshot> ChooseSnapshot(const Store& store, const PaimonOptions& options) {
  CheckOneChoice(options);
  if (options.tag) {
    const std::vector<std::string> tags = store.Tags();
    if (std::ranges::count(tags, *options.tag) == 0)
      Fail(ErrorKind::kNotFound, "there is no tag '{}'; {}", *options.tag, Choices(tags));
    return store.ReadTag(*options.tag);
  }
  const std::vector<int64_t> ids = store.SnapshotIds();
  if (options.snapshot) {
    const auto id = static_cast<int64_t>(*options.snapshot);
    if (id < 0)
      Fail(ErrorKind::kInvalidArgument, "snapshot takes a whole number of 0 or more, not {}", id);
    if (std::ranges::binary_search(ids, id)) return store.ReadSnapshot(id);
    Fail(ErrorKind::kNotFound, "there is no snapshot {}; {}", id,
         ids.empty() ? Choices({}) : fmt::format("it has {} to {}", ids.front(), ids.back()));
  }
  if (!options.as_of)
    return ids.empty() ? std::nullopt : std::optional(store.ReadSnapshot(ids.back()));
  const int64_t millis = MillisOf(*options.as_of);
  if (auto snapshot = LastAtOrBefore(store, ids, millis)) return snapshot;
  Fail(ErrorKind::kNotFound, "there is no snapshot as of {}; {}", TimeText(millis),
       ids.empty() ? Choices({})
                   : "the earliest is of " + TimeText(store.ReadSnapshot(ids[0]).millis));
}

std::string OwnName(const std::string& branch) { return branch == "main" ? "" : branch; }

}  // namespace

Catalog::Catalog(Storage& storage, std::string root, const OpenOptions& options)
    : storage_(storage),
      finest_(options.int96_unit),
      has_own_file_system_(options.storage.file_system != nullptr),
      outline_{std::move(root)} {
  WithPlace([&] { return outline_.root; },
            [&] {
              const PaimonOptions& asked = options.paimon;
              std::optional<std::string> name = asked.branch;
              if (!name && asked.options.contains("branch")) name = asked.options.at("branch");
              sources_.push_back(OpenBranch(name.value_or(""), asked));
              const std::string stored =
                  OptionOr(sources_[0].branch->definition.options, "branch", "");
              if (!name && !OwnName(stored).empty()) {
                sources_.clear();
                sources_.push_back(OpenBranch(stored, asked));
              }
              outline_.schema = sources_[0].branch->schema;
              AddOtherBranch(asked);
            });
  for (const Source& source : sources_) {
    outline_.branches.push_back(source.branch);
    outline_.merges |= source.branch->rules.merges;
  }
}

Catalog::Source Catalog::OpenBranch(std::string name, PaimonOptions options) const {
  name = OwnName(name);
  if (!name.empty()) {
    const std::vector<std::string> branches =
        Store(storage_, outline_.root, "", finest_).Branches();
    if (std::ranges::count(branches, name) == 0)
      Fail(ErrorKind::kNotFound, "there is no branch '{}'; {}", name, Choices(branches));
  }
  const Store store(storage_, outline_.root, name, finest_);
  const std::vector<int64_t> schemas = store.SchemaIds();
  if (schemas.empty()) FailBadData("branch {} has no schema", name);
  // Altering a table commits no snapshot, so the newest schema may be newer than any.
  const Definition newest = store.ReadSchema(schemas.back());
  Options overrides;
  Override(overrides, options.options);
  ChooseByOptions(overrides, options);
  ChooseByOptions(WithOptions(newest, options.options).options, options);
  std::optional<Snapshot> snapshot = ChooseSnapshot(store, options);

  Definition definition = snapshot && CountChoices(options) > 0 && snapshot->schema != newest.id
                              ? store.ReadSchema(snapshot->schema)
                              : newest;
  // As in Paimon, travel in time brings back the columns, and not the options.
  definition.options = newest.options;
  auto branch = std::make_shared<Branch>(name, WithOptions(std::move(definition), options.options),
                                         options.time_zone.value_or("UTC"));
  if (snapshot) branch->snapshot = snapshot->id;
  branch->of_files.emplace(newest.id, newest);
  return {store, std::move(snapshot), std::move(branch)};
}

void Catalog::AddOtherBranch(const PaimonOptions& options) {
  const Branch& own = *sources_[0].branch;
  const std::string fallback = OptionOr(own.definition.options, "scan.fallback-branch", "");
  const std::string primary = OptionOr(own.definition.options, "scan.primary-branch", "");
  if (!fallback.empty() && !primary.empty())
    Fail(ErrorKind::kInvalidArgument, "scan.fallback-branch and scan.primary-branch are both set");
  other_branch_wins_ = !primary.empty();
  const std::string name = fallback + primary;
  if (name.empty() || OwnName(name) == own.name) return;

  WithPlace(
      [&] {
        return fmt::format("scan.{}-branch={}", other_branch_wins_ ? "primary" : "fallback", name);
      },
      [&] {
        PaimonOptions of_other = options;
        ChooseByOptions(own.definition.options, of_other);
        // Branches number their snapshots apart, so the time of this one stands for its number.
        if (const std::optional<Snapshot>& snapshot = sources_[0].snapshot;
            of_other.snapshot && snapshot) {
          const Store store(storage_, outline_.root, OwnName(name), finest_);
          const std::vector<int64_t> ids = store.SnapshotIds();
          if (ids.empty()) return;
          of_other.snapshot =
              LastAtOrBefore(store, ids, snapshot->millis).value_or(Snapshot{ids[0]}).id;
        }
        const Branch& other = *sources_.emplace_back(OpenBranch(name, of_other)).branch;
        const auto are_alike = [](const Field& a, const Field& b) {
          return a.name == b.name && a.type == b.type;
        };
        if (!std::ranges::equal(own.schema.fields, other.schema.fields, are_alike) ||
            own.definition.partition_keys != other.definition.partition_keys)
          FailBadData("the branches do not have the same columns and partition keys");
        for (size_t i = 0; i < other.schema.fields.size(); ++i)
          outline_.schema.fields[i].nullable |= other.schema.fields[i].nullable;
      });
}

Contents Catalog::List(const PartitionTest& is_wanted, size_t threads) const {
  Contents listing = outline_;
  std::set<std::string> taken_partitions;
  for (size_t turn = 0; turn < sources_.size(); ++turn) {
    const size_t index = other_branch_wins_ ? sources_.size() - 1 - turn : turn;
    const Source& source = sources_[index];
    if (!source.snapshot) continue;
    const auto branch = std::make_shared<Branch>(*source.branch);
    listing.branches[index] = branch;
    WithPlace([&] { return branch->Place(); },
              [&] {
                LiveFiles live;
                RunAsTask(threads, storage_.IsRemote(listing.root) ? kRemoteJobs : 0, [&] {
                  live = FindLiveFiles({storage_, listing.root, has_own_file_system_}, branch,
                                       source.store, *source.snapshot, is_wanted);
                });
                listing.manifests_read += live.manifests_read;
                listing.manifests_skipped += live.manifests_skipped;
                std::erase_if(live.sections, [&](const Section& part) {
                  return taken_partitions.contains(part.partition);
                });
                taken_partitions.merge(live.partitions);
                std::ranges::move(live.sections, std::back_inserter(listing.sections));
              });
  }
  return listing;
}

}  // namespace lakesift::paimon
