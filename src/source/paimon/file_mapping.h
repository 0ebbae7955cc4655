#pragma once

#include "source/paimon/conversion.h"
#include "source/paimon/listing.h"
#include "table/deletes/deletes.h"
#include "table/table_file.h"

// From the columns of a data file to those of its table, in three steps:
//
// 1. A field is matched by its id in the schema that the file was written with, is found in the
//    file by the name that it had then, and is cast. One that was added since is null.
// 2. A key is read from its own column, and never from its _KEY_ twin (merge_plan.h).
// 3. Partition columns are not read, but are constants.

namespace lakesift::paimon {

// What a primary-key table's files hold besides its columns. Their paths follow those of the
// columns.
enum class SystemColumn : uint8_t { kSequence, kKind };
ColumnRef RefOf(SystemColumn column, const Branch& branch);

// A TIMESTAMP(0) may be stored with milliseconds, and Paimon compares those. This is such a column
// with them. Its path follows those of the system columns.
ColumnRef WithMilliseconds(size_t column, const Branch& branch);
// The type that a column's values are compared in.
Type ComparedType(Type type);

// The values of _VALUE_KIND are 0 to 3: insert, update-before, update-after and delete.
inline constexpr uint8_t kDelete = 3;
constexpr bool IsRetraction(uint8_t kind) { return (kind & 1) != 0; }
// The values of a _VALUE_KIND column, which are checked.
Bytes KindsOf(const Column& column);
// Marks those of them that are no retraction.
Bitmap MarkAdditions(const Bytes& kinds, size_t count);

// Step 1, as far as schemas tell: the fields of `written` on the way to the one at `path` of
// `current`. Empty if it did not exist yet.
std::vector<const Member*> Trace(const Definition& written, const Definition& current,
                                 const FieldPath& path);

class FileMapping final : public FileView {
 public:
  // `part` and `file` must outlive this.
  FileMapping(const Section& part, const DataFile& file, Schema stored,
              std::shared_ptr<const DeletedRows> deleted);

  const DeletedRows& deleted() const { return *deleted_; }

  const Schema& schema() const override { return branch_.schema; }
  ColumnSource Locate(const FieldPath& path) const override;
  ColumnSource LocateLiveness() const override;

 private:
  ColumnSource LocateOwn(const FieldPath& path, bool is_compared) const;
  ColumnSource LocateSystem(SystemColumn column) const;
  ColumnSource Converted(FieldPath stored, const Type& written, const Type& wanted) const;

  const Branch& branch_;
  const Section& part_;
  const DataFile& file_;
  const Definition& written_;
  Schema stored_;
  std::shared_ptr<const DeletedRows> deleted_;
};

// Opens a data file of `part`, with its deletion vector, under a FileMapping. With `range`, it is
// only the part of it that a split covers. Errors name the snapshot and the file.
TableFile OpenDataFile(const Section& part, const DataFile& file, Storage& storage,
                       const OpenOptions& options, Counters& counters,
                       const FileRange* range = nullptr);
// That, for the files of one part.
using DataFileOpener = std::function<TableFile(const DataFile&, Counters&)>;

}  // namespace lakesift::paimon
