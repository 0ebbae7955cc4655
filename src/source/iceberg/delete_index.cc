#include "source/iceberg/delete_index.h"

#include <algorithm>

namespace lakesift::iceberg {
namespace {

using Content = Manifest::Entry::Content;

void AttachByPosition(const DeleteEntry& entry, std::span<const DataFile> files,
                      std::span<FileDeletes> deletes) {
  for (const uint32_t number : *entry.scope) {
    const std::string& path = files[number].file.path;
    if (entry.sequence < files[number].sequence || (entry.least_path && path < *entry.least_path) ||
        (entry.most_path && path > *entry.most_path))
      continue;
    if (entry.positions) {
      deletes[number].by_position.push_back(entry.positions);
    } else if (std::exchange(deletes[number].vector, entry.vector)) {
      FailBadData("the manifests have two deletion vectors for {}", path);
    }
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

const std::vector<uint32_t>* DeleteIndex::Find(const Scopes& scopes, std::string_view key) {
  const auto found = scopes.find(key);
  return found == scopes.end() ? nullptr : &found->second;
}

std::vector<DeleteEntry> DeleteIndex::Read(const Manifest& manifest, size_t run) const {
  std::vector<DeleteEntry> entries;
  manifest.ForEachLive(run, [&](const Manifest::Entry& stored) {
    DeleteEntry entry{stored.sequence()};
    const Content content = stored.content();
    if (content == Content::kVector) entry.vector = stored.vector();
    if (content != Content::kEqualities)
      std::tie(entry.least_path, entry.most_path) = stored.NamedPaths();
    const bool names_one_file = entry.least_path && entry.least_path == entry.most_path;
    entry.scope = names_one_file ? Find(by_path_, *entry.least_path)
                  : manifest.spec().is_unpartitioned()
                      ? &all_
                      : Find(by_partition_, stored.ReadPartition(true).identity);
    if (entry.scope == nullptr) return;
    if (entry.vector) {
      entry.vector->path = place_.PathOf(entry.vector->path);
    } else {
      ContentFile file = stored.file();
      file.path = place_.PathOf(file.path);
      if (content == Content::kPositions) {
        entry.positions = std::make_shared<const PositionDeletes>(
            PositionDeletes{std::move(file), names_one_file});
      } else {
        entry.equality_ids = stored.EqualityIds();
        entry.equalities = std::move(file);
      }
    }
    entries.push_back(std::move(entry));
  });
  return entries;
}

void DeleteIndex::Attach(std::vector<std::vector<DeleteEntry>> runs, const TableMetadata& table,
                         std::span<DataFile> files) const {
  std::vector<FileDeletes> deletes(all_.size());
  // Equality deletes of one scope and key become one set, so that a row is looked up once.
  std::map<std::pair<const std::vector<uint32_t>*, std::vector<int32_t>>, size_t> group_numbers;
  std::vector<std::pair<const std::vector<uint32_t>*, std::shared_ptr<EqualityDeletes>>> groups;
  for (std::vector<DeleteEntry>& entries : runs) {
    for (DeleteEntry& entry : entries) {
      if (entry.vector || entry.positions) {
        AttachByPosition(entry, files, deletes);
        continue;
      }
      const auto [number, is_new] =
          group_numbers.try_emplace({entry.scope, entry.equality_ids}, groups.size());
      if (is_new)
        groups.emplace_back(entry.scope, std::make_shared<EqualityDeletes>(
                                             EqualityDeletes{table.KeysOf(entry.equality_ids)}));
      groups[number->second].second->files.push_back({std::move(entry.equalities), entry.sequence});
    }
  }
  for (const auto& [scope, group] : groups) {
    const int64_t newest =
        std::ranges::max(group->files, {}, &EqualityDeletes::File::sequence).sequence;
    int64_t oldest_data = INT64_MAX;
    for (const uint32_t number : *scope) {
      oldest_data = std::min(oldest_data, files[number].sequence);
      if (files[number].sequence < newest) deletes[number].by_equality.push_back(group);
    }
    std::erase_if(group->files,
                  [&](const EqualityDeletes::File& file) { return file.sequence <= oldest_data; });
  }
  for (const uint32_t number : all_) {
    FileDeletes& own = deletes[number];
    // A vector has taken in all earlier deletes by position.
    if (own.vector) own.by_position.clear();
    if (!own.by_position.empty()) own.recorded_path = files[number].file.path;
    if (own.vector || !own.by_position.empty() || !own.by_equality.empty())
      files[number].deletes = std::make_shared<const FileDeletes>(std::move(own));
  }
}

}  // namespace lakesift::iceberg
