#include "column/text/json_tree.h"

#include <simdjson.h>

#include "base/fail.h"
#include "column/text/parse_value.h"
#include "column/text/utf8.h"
#include "column/text/value_text.h"

namespace lakesift {
namespace {

const JsonTree::Items kNoItems;
const JsonTree::Members kNoMembers;
const JsonTree kNull;

}  // namespace

struct JsonImport {
  static JsonTree FromElement(simdjson::dom::element element) {
    using Type = simdjson::dom::element_type;
    switch (element.type()) {
      case Type::NULL_VALUE: return {};
      case Type::BOOL: return element.get_bool().value_unsafe();
      case Type::INT64: return element.get_int64().value_unsafe();
      case Type::UINT64: return element.get_uint64().value_unsafe();
      case Type::STRING: return element.get_string().value_unsafe();
      case Type::ARRAY: {
        const simdjson::dom::array array = element.get_array().value_unsafe();
        JsonTree::Items items;
        for (const simdjson::dom::element item : array) items.push_back(FromElement(item));
        return JsonTree::Array(std::move(items));
      }
      case Type::OBJECT: {
        const simdjson::dom::object object = element.get_object().value_unsafe();
        JsonTree::Members members;
        for (const auto [name, member] : object) members.emplace_back(name, FromElement(member));
        if (members.size() == 1 && members[0].first == "hex" && members[0].second.is_text()) {
          if (auto bytes = ParseHex(members[0].second.text())) return std::move(*bytes);
        }
        return JsonTree::Object(std::move(members));
      }
      case Type::DOUBLE: break;
    }
    JsonTree real;
    real.value_ = element.get_double().value_unsafe();
    return real;
  }
};

JsonTree JsonTree::Array(Items items) {
  JsonTree array;
  array.value_ = std::move(items);
  return array;
}

JsonTree JsonTree::Object(Members members) {
  std::erase_if(members, [](const auto& member) { return member.second.is_null(); });
  JsonTree object;
  object.value_ = std::move(members);
  return object;
}

JsonTree JsonTree::Parse(std::string_view json) {
  simdjson::dom::parser parser;
  simdjson::dom::element root;
  const simdjson::error_code error = parser.parse(json.data(), json.size()).get(root);
  if (error == simdjson::DEPTH_ERROR)
    Fail(ErrorKind::kInvalidArgument, "its JSON nests {} levels deep or more", parser.max_depth());
  if (error == simdjson::MEMALLOC) throw std::bad_alloc();
  if (error != simdjson::SUCCESS) Fail(ErrorKind::kInvalidArgument, "it is not valid JSON");
  return JsonImport::FromElement(root);
}

std::string JsonTree::ToJson() const {
  std::string json;
  AppendTo(json);
  return json;
}

void JsonTree::AppendTo(std::string& out) const {
  if (const auto* bytes = std::get_if<std::string>(&value_)) {
    if (IsUtf8(*bytes)) return AppendJsonString(*bytes, out);
    out += R"({"hex":")";
    for (const uint8_t byte : AsBytes(*bytes)) out += fmt::format("{:02x}", byte);
    out += "\"}";
  } else if (const auto* array = std::get_if<Items>(&value_)) {
    out += '[';
    for (const JsonTree& item : *array) item.AppendTo(&item == array->data() ? out : out += ',');
    out += ']';
  } else if (const auto* object = std::get_if<Members>(&value_)) {
    out += '{';
    for (const auto& member : *object) {
      AppendJsonString(member.first, &member == object->data() ? out : out += ',');
      member.second.AppendTo(out += ':');
    }
    out += '}';
  } else if (const auto* number = std::get_if<int64_t>(&value_)) {
    out += std::to_string(*number);
  } else if (const auto* real = std::get_if<double>(&value_)) {
    out += fmt::format("{}", *real);
  } else {
    out += is_null()                              ? "null"
           : std::holds_alternative<bool>(value_) ? (truth() ? "true" : "false")
                                                  : std::to_string(count());
  }
}

template <typename T>
const T& JsonTree::As(const char* noun) const {
  if (const T* value = std::get_if<T>(&value_)) return *value;
  Fail(ErrorKind::kInvalidArgument, "{} is missing", noun);
}

bool JsonTree::truth() const { return As<bool>("a boolean"); }
int64_t JsonTree::integer() const {
  const auto* count = std::get_if<uint64_t>(&value_);
  return count != nullptr && *count <= INT64_MAX ? static_cast<int64_t>(*count)
                                                 : As<int64_t>("an integer");
}
const std::string& JsonTree::text() const { return As<std::string>("a string"); }

uint64_t JsonTree::count(uint64_t most) const {
  const auto* large = std::get_if<uint64_t>(&value_);
  const uint64_t count = large != nullptr ? *large : integer();
  if (count > most || (large == nullptr && integer() < 0))
    Fail(ErrorKind::kInvalidArgument, "the number {} is out of range",
         large != nullptr ? std::to_string(count) : std::to_string(integer()));
  return count;
}

const JsonTree::Items& JsonTree::items() const {
  return is_null() ? kNoItems : As<Items>("an array");
}

const JsonTree::Members& JsonTree::members() const {
  return is_null() ? kNoMembers : As<Members>("an object");
}

const JsonTree& JsonTree::operator[](std::string_view name) const {
  for (const auto& member : members()) {
    if (member.first == name) return member.second;
  }
  return kNull;
}

const JsonTree& JsonTree::Required(std::string_view name) const {
  const JsonTree& member = (*this)[name];
  if (member.is_null()) Fail(ErrorKind::kInvalidArgument, "'{}' is missing", name);
  return member;
}

std::vector<std::string> TextsOf(const JsonTree& array) {
  std::vector<std::string> texts;
  for (const JsonTree& item : array.items()) texts.push_back(item.text());
  return texts;
}

}  // namespace lakesift
