#pragma once

#include "format/orc/decoder/decoder.h"

// The decoders of each kind, from the files of this folder.
namespace lakesift::orc {

// Booleans, bytes and floats.
std::unique_ptr<Decoder> MakeSimpleDecoder(const ColumnSource& source);
// The wider integers, and dates.
std::unique_ptr<Decoder> MakeIntegerDecoder(const ColumnSource& source);
std::unique_ptr<Decoder> MakeDecimalDecoder(const ColumnSource& source);
std::unique_ptr<Decoder> MakeTimestampDecoder(const ColumnSource& source);
// Strings and binaries.
std::unique_ptr<Decoder> MakeStringDecoder(const ColumnSource& source);
// Lists, maps, structs and unions.
std::unique_ptr<Decoder> MakeNestedDecoder(const ColumnSource& source);
// Gives one field of the struct `source`, in place of the struct.
std::unique_ptr<Decoder> MakeFieldOfStruct(const ColumnSource& source,
                                           std::unique_ptr<Decoder> field);

}  // namespace lakesift::orc
