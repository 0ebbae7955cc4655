#pragma once

#include <bit>
#include <protozero/pbf_reader.hpp>
#include <string_view>
#include <vector>

#include "base/fail.h"

namespace lakesift::orc {

// One field of a Protocol Buffers message. Asking for what it is not gives zero or no bytes.
struct ProtoField {
  uint32_t tag = 0;
  uint64_t number = 0;
  std::string_view bytes{};

  int64_t signed_number() const { return protozero::decode_zigzag64(number); }
  double real() const { return std::bit_cast<double>(number); }

  // For a repeated number, packed or not.
  template <typename Numbers>
  void AppendTo(Numbers& numbers) const {
    if (bytes.data() == nullptr) return numbers.push_back(number);
    const char* const end = bytes.data() + bytes.size();
    for (const char* next = bytes.data(); next != end;)
      numbers.push_back(protozero::decode_varint(&next, end));
  }
};

// Calls `visit` with each field in turn. Damage throws an Error that names `subject`.
template <typename Visit>
void ForEachField(std::string_view message, const char* subject, const Visit& visit) try {
  for (protozero::pbf_reader in(message.data(), message.size()); in.next();) {
    ProtoField field{in.tag()};
    switch (in.wire_type()) {
      case protozero::pbf_wire_type::varint: field.number = in.get_uint64(); break;
      case protozero::pbf_wire_type::fixed64: field.number = in.get_fixed64(); break;
      case protozero::pbf_wire_type::length_delimited: {
        const protozero::data_view view = in.get_view();
        field.bytes = {view.data(), view.size()};
        break;
      }
      default: in.skip();
    }
    visit(field);
  }
} catch (const protozero::exception&) {
  FailBadData("{} is damaged", subject);
}

// The entries of a message that is only a list of other messages.
inline std::vector<std::string_view> EntriesOf(std::string_view list, const char* subject) {
  constexpr size_t kMostEntries = size_t{1} << 24;
  std::vector<std::string_view> entries;
  ForEachField(list, subject, [&](const ProtoField& field) {
    if (field.tag == 1) entries.push_back(field.bytes);
    if (entries.size() > kMostEntries) FailBadData("{} has over {} entries", subject, kMostEntries);
  });
  return entries;
}

}  // namespace lakesift::orc
