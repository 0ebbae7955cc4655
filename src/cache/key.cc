#include "cache/key.h"

#include "base/bits.h"
#include "base/sha256.h"

namespace lakesift {

DigestWriter& DigestWriter::Add(std::string_view text) {
  Add(text.size()).bytes_ += text;
  return *this;
}

DigestWriter& DigestWriter::Add(uint64_t number) {
  bytes_.append(reinterpret_cast<const char*>(&number), sizeof(number));
  return *this;
}

DigestWriter& DigestWriter::Add(std::span<const Field> fields) {
  Add(fields.size());
  for (const Field& field : fields) {
    Add(field.name).Add(field.type.ToString()).Add(field.type.children);
    Add(std::vector{field.nullable, field.id.has_value()}).Add(field.id.value_or(0));
    Add(field.metadata.size());
    for (const auto& [key, value] : field.metadata) Add(key).Add(value);
  }
  return *this;
}

DigestWriter& DigestWriter::Add(const std::vector<bool>& flags) {
  return Add(std::string(flags.begin(), flags.end()));
}

DigestWriter& DigestWriter::Add(const TextOptions& options) {
  const OpenOptions open{.text = options};
  for (const NamedOption& option : NamedOptions()) {
    if (const std::optional<std::string> value = option.get(open)) Add(option.name).Add(*value);
  }
  // As text, that list cannot tell a comma in a value from one between two.
  const std::vector<std::string> nulls = options.null_values.value_or(std::vector<std::string>());
  Add("").Add(nulls.size());
  for (const std::string& null : nulls) Add(null);
  return *this;
}

Digest DigestWriter::Finish() const { return Load<Digest>(Sha256(bytes_).data()); }

uint64_t CacheKey::Hash() const {
  const auto mix = [](uint64_t hash, uint64_t number) {
    hash = (hash ^ number) * 0x9E3779B97F4A7C15;
    return hash ^ (hash >> 32);
  };
  uint64_t hash = mix(mix(file[0], static_cast<uint64_t>(item)), place);
  for (const size_t index : path) hash = mix(hash, index);
  return hash;
}

}  // namespace lakesift
