#include "table/deletes/deletion_vector.h"

#include <libdeflate.h>

#include "base/fail.h"
#include "read/drive.h"
#include "table/deletes/roaring.h"

namespace lakesift {
namespace {

// As little-endian words.
constexpr uint32_t kMagic32 = 0xD0F2435E;
constexpr uint32_t kMagic64 = 0x6439D3D1;

}  // namespace

Bitmap ParseDeletionVector(std::span<const uint8_t> payload, uint64_t rows) {
  ByteReader in(payload, "the deletion vector");
  const auto magic = in.Read<uint32_t>();
  if (magic != kMagic32 && magic != kMagic64)
    Fail(ErrorKind::kUnsupported, "the deletion vector is of an unknown kind");
  Bitmap deleted;
  if (magic == kMagic32) AppendRoaring(in, 0, rows, deleted);
  for (uint64_t left = magic == kMagic64 ? in.Read<uint64_t>() : 0; left > 0; --left) {
    const uint64_t high = in.Read<uint32_t>();
    AppendRoaring(in, high << 32, rows, deleted);
  }
  return deleted;
}

Bitmap ReadDeletionVector(const InputFile& file, ByteRange place, uint64_t rows,
                          Counters& counters) {
  const uint64_t size = file.version().size;
  if (place.offset >= size)
    FailBadData("the file ends before the deletion vector at byte {}", place.offset);
  place.length = std::min(place.length + 8, size - place.offset);
  const Bytes bytes = ReadCoalesced(file, {&place, 1}, counters)[0];
  ByteReader frame(bytes.span(), "the deletion vector");
  const std::span<const uint8_t> payload = frame.Take(frame.ReadBigEndian<uint32_t>());
  if (frame.ReadBigEndian<uint32_t>() != libdeflate_crc32(0, payload.data(), payload.size()))
    FailBadData("the deletion vector at byte {} does not match its checksum", place.offset);
  return ParseDeletionVector(payload, rows);
}

}  // namespace lakesift
