#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <unordered_map>
#include <vector>

namespace lakesift::json {

// Numbers the keys of objects. Records mostly repeat their order, so it first tries the next one.
class KeyIndex {
 public:
  size_t size() const { return keys_.size(); }
  const std::string& key(size_t index) const { return keys_[index]; }

  size_t Add(std::string_view key) {
    keys_.emplace_back(key);
    by_key_.emplace(key, keys_.size() - 1);
    return keys_.size() - 1;
  }

  std::optional<size_t> Find(std::string_view key) {
    if (next_ >= keys_.size()) next_ = 0;
    if (next_ < keys_.size() && keys_[next_] == key) return next_++;
    const auto found = by_key_.find(key);
    if (found == by_key_.end()) return std::nullopt;
    next_ = found->second + 1;
    return found->second;
  }

 private:
  struct Hash : std::hash<std::string_view> {
    using is_transparent = void;
  };

  std::vector<std::string> keys_;
  std::unordered_map<std::string, size_t, Hash, std::equal_to<>> by_key_;
  size_t next_ = 0;
};

}  // namespace lakesift::json
