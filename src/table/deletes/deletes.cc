#include "table/deletes/deletes.h"

namespace lakesift {

uint64_t DeletedRows::CountIn(RowRange rows) const {
  rows = rows.Intersect({0, deleted_.size()});
  return rows.empty() ? 0 : deleted_.Count(rows.begin, rows.end);
}

Bitmap DeletedRows::Survivors(const Selection& rows, uint64_t first_row) const {
  const RowRange known =
      RowRange{first_row + rows.window().begin, first_row + rows.window().end}.Intersect(
          {0, deleted_.size()});
  Bitmap survivors = known.empty() ? Bitmap() : deleted_.Slice(known.begin, known.end);
  survivors.Append(false, rows.size() - survivors.size());
  survivors.Flip();
  return rows.all() ? std::move(survivors) : survivors.Gather(rows.mask());
}

Bounds DeletedRows::Adapt(const Bounds& /*stored*/, RowRange rows) const {
  const uint64_t deleted = CountIn(rows);
  return {Int256(deleted == 0 ? 1 : 0), Int256(deleted < rows.size() ? 1 : 0), false, false};
}

}  // namespace lakesift
