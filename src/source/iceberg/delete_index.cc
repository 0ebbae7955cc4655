#include "source/iceberg/delete_index.h"

#include <algorithm>

namespace lakesift::iceberg {
namespace {

using Content = Manifest::Entry::Content;
using Scope = DeleteEntry::Scope;

// The delete files of one scope, and of one key if they are by equality. They become one set, so
// that a row is looked up once, and that the data files can share it.
struct Group {
  const Scope* scope;
  std::optional<std::vector<int32_t>> equality_ids;
  std::vector<DeleteFile> files{};
};

void AttachVector(const DeleteEntry& entry, std::span<const DataFile> files,
                  std::span<FileDeletes> deletes) {
  for (const uint32_t number : *entry.scope) {
    if (entry.stored.sequence >= files[number].sequence &&
        std::exchange(deletes[number].vector, entry.vector))
      FailBadData("the manifests have two deletion vectors for {}", files[number].file.path);
  }
}

void AttachPositions(Group group, std::span<const DataFile> files, std::span<FileDeletes> deletes) {
  // A vector has taken in all earlier deletes by position.
  const auto applies = [&](const DeleteFile& file, uint32_t number) {
    return !deletes[number].vector &&
           file.MayApplyTo(files[number].file.path, files[number].sequence);
  };
  std::erase_if(group.files, [&](const DeleteFile& file) {
    return std::ranges::none_of(*group.scope,
                                [&](uint32_t number) { return applies(file, number); });
  });
  std::ranges::stable_sort(group.files, std::greater(), &DeleteFile::sequence);
  const auto shared = std::make_shared<const PositionDeletes>(
      PositionDeletes{std::move(group.files), group.scope->size() > 1});
  for (const uint32_t number : *group.scope) {
    const auto first = std::ranges::find_if(shared->files, [&](const DeleteFile& file) {
      return file.sequence < files[number].sequence || applies(file, number);
    });
    if (first == shared->files.end() || !applies(*first, number)) continue;
    deletes[number].by_position.push_back(shared);
    deletes[number].recorded_path = files[number].file.path;
  }
}

void AttachEqualities(Group group, Layout keys, std::span<const DataFile> files,
                      std::span<FileDeletes> deletes) {
  const auto shared = std::make_shared<EqualityDeletes>(EqualityDeletes{std::move(keys)});
  const int64_t newest = std::ranges::max(group.files, {}, &DeleteFile::sequence).sequence;
  int64_t oldest_data = INT64_MAX;
  for (const uint32_t number : *group.scope) {
    oldest_data = std::min(oldest_data, files[number].sequence);
    if (files[number].sequence < newest) deletes[number].by_equality.push_back(shared);
  }
  for (DeleteFile& file : group.files) {
    if (file.sequence > oldest_data) shared->files.push_back(std::move(file));
  }
}

}  // namespace

DeleteIndex::DeleteIndex(std::span<const DataFile> files, const TablePlace& place) : place_(place) {
  for (uint32_t number = 0; number < files.size(); ++number) {
    all_.push_back(number);
    by_path_[files[number].file.path].push_back(number);
    by_partition_[files[number].partition->identity].push_back(number);
  }
}

const Scope* DeleteIndex::Find(const Scopes& scopes, std::string_view key) {
  const auto found = scopes.find(key);
  return found == scopes.end() ? nullptr : &found->second;
}

std::vector<DeleteEntry> DeleteIndex::Read(const Manifest& manifest, size_t run) const {
  std::vector<DeleteEntry> entries;
  manifest.ForEachLive(run, [&](const Manifest::Entry& listed) {
    DeleteEntry entry;
    DeleteFile& stored = entry.stored;
    stored.sequence = listed.sequence();
    const Content content = listed.content();
    if (content == Content::kVector) entry.vector = listed.vector();
    if (content == Content::kEqualities) {
      entry.equality_ids = listed.EqualityIds();
    } else {
      std::tie(stored.least_path, stored.most_path) = listed.NamedPaths();
    }
    entry.scope = stored.least_path && stored.least_path == stored.most_path
                      ? Find(by_path_, *stored.least_path)
                  : manifest.spec().is_unpartitioned()
                      ? &all_
                      : Find(by_partition_, listed.ReadPartition(true).identity);
    if (entry.scope == nullptr) return;
    if (!entry.vector) stored.file = listed.file();
    std::string& path = entry.vector ? entry.vector->path : stored.file.path;
    path = place_.PathOf(path);
    entries.push_back(std::move(entry));
  });
  return entries;
}

void DeleteIndex::Attach(std::vector<std::vector<DeleteEntry>> runs, const TableMetadata& table,
                         std::span<DataFile> files) const {
  std::vector<FileDeletes> deletes(all_.size());
  std::map<std::pair<const Scope*, std::optional<std::vector<int32_t>>>, size_t> group_numbers;
  std::vector<Group> groups;
  for (std::vector<DeleteEntry>& entries : runs) {
    for (DeleteEntry& entry : entries) {
      if (entry.vector) {
        AttachVector(entry, files, deletes);
        continue;
      }
      const auto [number, is_new] =
          group_numbers.try_emplace({entry.scope, entry.equality_ids}, groups.size());
      if (is_new) groups.push_back({entry.scope, entry.equality_ids});
      groups[number->second].files.push_back(std::move(entry.stored));
    }
  }
  for (Group& group : groups) {
    if (group.equality_ids) {
      Layout keys = table.KeysOf(*group.equality_ids);
      AttachEqualities(std::move(group), std::move(keys), files, deletes);
    } else {
      AttachPositions(std::move(group), files, deletes);
    }
  }
  for (const uint32_t number : all_) {
    FileDeletes& own = deletes[number];
    if (own.vector || !own.by_position.empty() || !own.by_equality.empty())
      files[number].deletes = std::make_shared<const FileDeletes>(std::move(own));
  }
}

}  // namespace lakesift::iceberg
