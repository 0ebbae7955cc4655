#pragma once

#include <optional>
#include <string>

#include "codec/codec.h"
#include "format/avro/schema.h"

// An Avro container file: a header, and then blocks of records, each ended by a sync marker.

namespace lakesift::avro {

inline constexpr std::string_view kName = "avro";
inline constexpr std::string_view kMagic = "Obj\x01";
inline constexpr size_t kSyncBytes = 16;
// Two numbers.
inline constexpr size_t kMostBlockStartBytes = 20;
// Stored or decompressed.
inline constexpr size_t kMaxBlockBytes = size_t{1} << 30;

// A header whose schema is still text.
struct StoredHeader {
  // Nothing if `start`, the first bytes of a file, does not hold all of it.
  static std::optional<StoredHeader> Parse(std::span<const uint8_t> start);

  std::string schema{};
  Metadata metadata{};  // The user's.
  Codec codec = Codec::kNone;
  std::string sync{};
  uint64_t size = 0;
};

struct Header {
  // As above.
  static std::optional<Header> Parse(std::span<const uint8_t> start);

  Node root;
  Schema schema;  // Its metadata is the user's.
  Codec codec = Codec::kNone;
  std::string sync;
  uint64_t size = 0;
};

// What precedes a block's data.
struct BlockStart {
  // Requires all that the file has of the next kMostBlockStartBytes.
  static BlockStart Parse(std::span<const uint8_t> bytes);

  // With its start and its sync marker.
  uint64_t whole_size() const { return own_size + data_size + kSyncBytes; }

  uint64_t rows = 0;
  uint64_t data_size = 0;
  uint64_t own_size = 0;
};

// The stored data of the block that `bytes` start with. Throws if it is cut short or out of sync.
Bytes DataOfBlock(std::string_view sync, const BlockStart& start, const Bytes& bytes);

// The records that a block's data holds.
Bytes DecompressBlock(Codec codec, const Bytes& data);

}  // namespace lakesift::avro
