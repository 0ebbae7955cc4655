#include "read/cached/block_cache.h"

#include <algorithm>

#include "cache/claim.h"

namespace lakesift {

BlockCache::BlockCache(const FileCache& cache, const Schema& schema, const BlockRequest& request)
    : cache_(cache),
      schema_(schema),
      paths_(request.paths.begin(), request.paths.end()),
      wanted_(request.wanted),
      counters_(request.counters),
      visit_(request.context != nullptr ? request.context->cache_visit : CacheVisit()),
      block_bytes_(request.block_bytes) {}

std::optional<uint64_t> BlockCache::RowsOfBlockAt(uint64_t row) const {
  const auto link = cache_.memory->Find<Link>({cache_.file, CacheItem::kBlock, row}, visit_);
  const bool will_do =
      link && (link->state == Link::State::kSound || !IsWanted({row, row + link->rows}));
  return will_do ? std::optional(link->rows) : std::nullopt;
}

// Null unless it is of these very rows, since another memory limit cuts other blocks.
std::shared_ptr<const BlockCache::Link> BlockCache::LinkOf(RowRange rows) const {
  auto link = cache_.memory->Find<Link>({cache_.file, CacheItem::kBlock, rows.begin}, visit_);
  return link && link->rows == rows.size() ? link : nullptr;
}

void BlockCache::Note(uint64_t row, Link link) const {
  cache_.memory->Offer({cache_.file, CacheItem::kBlock, row}, std::make_shared<const Link>(link),
                       sizeof(link), visit_);
}

void BlockCache::NoteBlock(RowRange rows) const {
  if (!LinkOf(rows)) Note(rows.begin, {rows.size(), Link::State::kUnchecked});
}

BlockCache::Columns BlockCache::Find(RowRange rows, std::span<const FieldPath> paths) const {
  const auto find = [&](FieldPath path) {
    auto found = cache_.memory->Find<Values>(
        {cache_.file, CacheItem::kBlockValues, rows.begin, std::move(path)}, visit_);
    return found && found->rows.count() == rows.size() ? found : nullptr;
  };
  Columns columns;
  for (const FieldPath& path : paths) {
    if (auto own = find(path)) {
      columns.emplace(path, std::move(own));
    } else if (const auto parent = path.size() > 1 ? find({path[0]}) : nullptr) {
      columns.emplace(
          path, std::make_shared<const Values>(
                    Values{parent->rows.FieldAt(std::span(path).subspan(1)), parent->new_key}));
    }
  }
  return columns;
}

std::optional<BlockCache::Columns> BlockCache::FindOrFill(const Block& stored, RowRange rows,
                                                          std::span<const FieldPath> paths) const {
  Columns columns;
  std::vector<FieldPath> missing;
  std::shared_ptr<const Link> link;
  const auto is_hit = [&] {
    link = LinkOf(rows);
    columns = Find(rows, paths);
    missing.clear();
    for (const FieldPath& path : paths) {
      if (!columns.contains(path) && std::ranges::count(missing, path) == 0)
        missing.push_back(path);
    }
    if (!missing.empty() || !link || link->state != Link::State::kSound) return false;
    Count(std::max<size_t>(columns.size(), 1), 0);
    return true;
  };
  if (is_hit()) return columns;

  const bool is_faulty = link && link->state == Link::State::kFaulty;
  const MemoryCache::Admission admission =
      is_faulty
          ? MemoryCache::Admission()
          : cache_.memory->Admit(
                {cache_.file, CacheItem::kBlockValues, rows.begin,
                 missing.empty() ? FieldPath() : missing[0]},
                block_bytes_ * missing.size() / std::max<size_t>(schema_.fields.size(), 1), visit_);
  if (!admission) {
    Count(0, std::max<size_t>(paths.size(), 1));
    return std::nullopt;
  }
  const FillClaim claim(cache_.memory.get(), cache_.file, rows.begin, &stored);
  if (is_hit()) return columns;
  Count(columns.size(), std::max<size_t>(missing.size(), 1));
  try {
    if (Fill(stored, rows, missing, admission, columns)) return columns;
  } catch (const Error& error) {
    // The fault, or the want of memory, may lie in rows that nobody has asked for.
    if (error.kind() == ErrorKind::kCancelled) throw;
  }
  return std::nullopt;
}

bool BlockCache::Fill(const Block& stored, RowRange rows, std::span<const FieldPath> missing,
                      const MemoryCache::Admission& admission, Columns& columns) const {
  const uint64_t skipped = rows.begin - stored.rows().begin;
  const Selection all({skipped, skipped + rows.size()});
  std::optional<std::string> new_key;
  std::vector<Fault> faults;
  std::vector<Column> converted = stored.Convert({missing, all, true, &new_key}, faults);
  const CacheKey link_key{cache_.file, CacheItem::kBlock, rows.begin};
  const Link link{rows.size(), faults.empty() ? Link::State::kSound : Link::State::kFaulty};
  cache_.memory->Put(link_key, std::make_shared<const Link>(link), sizeof(link), admission, visit_);
  if (!faults.empty()) return false;
  for (size_t i = 0; i < missing.size(); ++i) {
    const auto packed = std::make_shared<const PackedColumn>(
        std::exchange(converted[i], {}), FieldAt(schema_.fields, missing[i]).type);
    const auto values = std::make_shared<Values>(Values{{}, new_key});
    values->rows.Add({{0, rows.size()}, packed});
    if (cache_.memory->Put({cache_.file, CacheItem::kBlockValues, rows.begin, missing[i]}, values,
                           sizeof(Values) + values->rows.footprint(), admission, visit_))
      packed->LeaveBudget();
    columns.emplace(missing[i], values);
  }
  return true;
}

std::vector<Column> BlockCache::Read(const Columns& columns, const ConvertRequest& request) const {
  const RowList rows(request.rows);
  std::vector<Column> read;
  for (const FieldPath& path : request.paths) {
    const Values& values = *columns.at(path);
    read.push_back(values.rows.Read(rows));
    if (request.new_key == nullptr || *request.new_key || !values.new_key) continue;
    if (request.wants_whole_records ||
        values.new_key->starts_with(schema_.fields[path[0]].name + "."))
      *request.new_key = values.new_key;
  }
  return read;
}

}  // namespace lakesift
