#include "table/derived_columns.h"

#include "column/gather.h"
#include "column/type_traits.h"
#include "expr/functions/cast.h"

namespace lakesift {
namespace {

class ConstantReader final : public ColumnReader {
 public:
  explicit ConstantReader(Column single) : single_(std::move(single)) {}

  Column Read(const Selection& rows, bool /*will_reread*/) override {
    return Repeated(single_, rows.count());
  }

 private:
  Column single_;
};

class ReadyReader final : public ColumnReader {
 public:
  explicit ReadyReader(Column values) : values_(std::move(values)) {}

  Column Read(const Selection& /*rows*/, bool /*will_reread*/) override {
    return std::move(values_);
  }

 private:
  Column values_;
};

class CountingReader final : public ColumnReader {
 public:
  CountingReader(DataType type, uint64_t first) : type_(std::move(type)), first_(first) {}

  Column Read(const Selection& rows, bool /*will_reread*/) override {
    Buffer numbers(rows.count() * sizeof(uint64_t));
    auto* next = numbers.as<uint64_t>();
    rows.ForEachOffset(
        [&, first = first_ + rows.window().begin](size_t offset) { *next++ = first + offset; });
    return {.type = type_, .length = rows.count(), .values = std::move(numbers)};
  }

 private:
  DataType type_;
  uint64_t first_;
};

class StructReader final : public ColumnReader {
 public:
  explicit StructReader(std::vector<std::unique_ptr<ColumnReader>> fields)
      : fields_(std::move(fields)) {}

  ColumnCost cost() const override {
    ColumnCost cost;
    for (const auto& field : fields_) cost += field->cost();
    return cost;
  }
  Resumable<> Load(const Selection& rows) override {
    std::vector<Resumable<>> work;
    for (const auto& field : fields_) work.push_back(field->Load(rows));
    co_await Together(work);
  }
  Column Read(const Selection& rows, bool will_reread) override {
    Column column{{TypeId::kStruct}, rows.count()};
    for (const auto& field : fields_) column.children.push_back(field->Read(rows, will_reread));
    return column;
  }
  void Release(uint64_t end, const Selection& still_wanted) override {
    for (const auto& field : fields_) field->Release(end, still_wanted);
  }
  void ReleaseAll() override {
    for (const auto& field : fields_) field->ReleaseAll();
  }

 private:
  std::vector<std::unique_ptr<ColumnReader>> fields_;
};

// Changes the values and the bounds of another reader, and leaves the rest to it.
class WrappingReader : public ColumnReader {
 public:
  explicit WrappingReader(std::unique_ptr<ColumnReader> stored) : stored_(std::move(stored)) {}

  ColumnCost cost() const final { return stored_->cost(); }

  Resumable<std::vector<Zone>> LoadZones() final {
    std::vector<Zone> zones = co_await stored_->LoadZones();
    for (Zone& zone : zones) zone.bounds = BoundsOf(zone);
    co_return zones;
  }

  Resumable<> Load(const Selection& rows) final { return stored_->Load(rows); }
  Column Read(const Selection& rows, bool will_reread) final {
    return Change(stored_->Read(rows, will_reread), rows, will_reread);
  }
  void Release(uint64_t end, const Selection& still_wanted) final {
    stored_->Release(end, still_wanted);
  }
  void ReleaseAll() final { stored_->ReleaseAll(); }
  void CountSkippedPages(const RowRanges& candidates) final {
    stored_->CountSkippedPages(candidates);
  }

 private:
  virtual Bounds BoundsOf(const Zone& stored) const = 0;
  virtual Column Change(const Column& stored, const Selection& rows, bool will_reread) const = 0;

  std::unique_ptr<ColumnReader> stored_;
};

class AdaptedReader final : public WrappingReader {
 public:
  AdaptedReader(std::unique_ptr<ColumnReader> stored, std::shared_ptr<const ColumnAdapter> adapter,
                uint64_t first_row)
      : WrappingReader(std::move(stored)), adapter_(std::move(adapter)), first_row_(first_row) {}

 private:
  Bounds BoundsOf(const Zone& stored) const override {
    return adapter_->Adapt(stored.bounds,
                           {first_row_ + stored.rows.begin, first_row_ + stored.rows.end});
  }
  Column Change(const Column& stored, const Selection& rows, bool /*will_reread*/) const override {
    return adapter_->Adapt(stored, rows, first_row_);
  }

  std::shared_ptr<const ColumnAdapter> adapter_;
  uint64_t first_row_;
};

class CastReader final : public WrappingReader {
 public:
  CastReader(std::unique_ptr<ColumnReader> stored, DataType from, const Field& field, CastMode mode,
             WarningLog& warnings)
      : WrappingReader(std::move(stored)),
        from_(std::move(from)),
        to_(PlainType(field.type)),
        name_(field.name),
        mode_(mode),
        warnings_(warnings) {}

 private:
  Bounds BoundsOf(const Zone& stored) const override {
    return CastBounds(stored.bounds, from_, to_, mode_);
  }

  Column Change(const Column& stored, const Selection& /*rows*/, bool will_reread) const override {
    uint64_t failures = 0;
    Column cast = Cast(stored, to_, mode_, failures);
    if (failures > 0 && !will_reread) {
      warnings_.Add("column " + name_,
                    fmt::format("could not be cast to {} and became null", to_.ToString()),
                    failures);
    }
    return cast;
  }

  DataType from_;
  DataType to_;
  std::string name_;
  CastMode mode_;
  WarningLog& warnings_;
};

}  // namespace

std::unique_ptr<ColumnReader> ConstantColumn(Column single) {
  return std::make_unique<ConstantReader>(std::move(single));
}

std::unique_ptr<ColumnReader> ReadyColumn(Column values) {
  return std::make_unique<ReadyReader>(std::move(values));
}

std::unique_ptr<ColumnReader> CountingColumn(DataType type, uint64_t first) {
  return std::make_unique<CountingReader>(std::move(type), first);
}

std::unique_ptr<ColumnReader> StructColumn(std::vector<std::unique_ptr<ColumnReader>> fields) {
  return std::make_unique<StructReader>(std::move(fields));
}

std::unique_ptr<ColumnReader> AdaptedColumn(std::unique_ptr<ColumnReader> stored,
                                            std::shared_ptr<const ColumnAdapter> adapter,
                                            uint64_t first_row) {
  return std::make_unique<AdaptedReader>(std::move(stored), std::move(adapter), first_row);
}

std::unique_ptr<ColumnReader> CastColumn(std::unique_ptr<ColumnReader> stored, DataType from,
                                         const Field& field, CastMode mode, WarningLog& warnings) {
  return std::make_unique<CastReader>(std::move(stored), std::move(from), field, mode, warnings);
}

}  // namespace lakesift
