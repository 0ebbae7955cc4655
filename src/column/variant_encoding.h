#pragma once

#include <optional>
#include <span>
#include <string>
#include <string_view>

#include "column/variant_path.h"

// The binary encoding of a Variant. Every read is checked, and throws a bad-data Error.

namespace lakesift {

// The keys that a value's objects refer to by number.
class VariantKeys {
 public:
  explicit VariantKeys(std::string_view metadata);
  std::string_view operator[](uint64_t id) const;

 private:
  size_t width_;
  std::string_view offsets_;
  std::string_view text_;
};

class EncodedVariant {
 public:
  // `bytes` may go on past the value. `keys` must outlive this.
  EncodedVariant(std::string_view bytes, const VariantKeys& keys);

  bool is_null() const { return header_ == 0; }
  bool is_object() const { return (header_ & 3) == 2; }
  bool is_array() const { return (header_ & 3) == 3; }

  // These three are for objects and arrays.
  size_t size() const { return size_; }
  std::string_view KeyAt(size_t index) const;
  EncodedVariant At(size_t index) const;

  std::optional<EncodedVariant> Find(const VariantStep& step) const;

  void AppendJson(std::string& out) const;
  // The same, but a string, a date or the like has no quotes.
  void AppendText(std::string& out) const;

 private:
  // Values that share their bytes could otherwise stand for far more than they take up.
  void AppendJson(size_t depth, size_t& bytes_left, std::string& out) const;
  // Of any other value. Returns whether JSON needs quotes around it.
  bool AppendPrimitive(size_t& bytes_left, std::string& out) const;

  const VariantKeys* keys_;
  uint8_t header_;
  size_t size_ = 0;
  size_t id_width_ = 0;
  size_t offset_width_ = 0;
  std::string_view ids_;
  std::string_view offsets_;
  std::string_view body_;
};

// Where a step leads among `size` items.
std::optional<size_t> ItemOf(const VariantStep& step, size_t size);

}  // namespace lakesift
