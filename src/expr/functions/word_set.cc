#include "expr/functions/word_set.h"

#include <algorithm>

namespace lakesift {
namespace {

// That is what a member takes up in an index.
constexpr uint64_t kMostBitsPerMember = 512;
constexpr uint64_t kHashedBitsPerMember = 16;

bool IsSet(const uint64_t* bits, uint64_t bit) { return ((bits[bit / 64] >> (bit % 64)) & 1) != 0; }

}  // namespace

WordSet::WordSet(std::span<const uint64_t> members) : first_(members.front()) {
  if (const uint64_t span = members.back() - first_; span < kMostBitsPerMember * members.size()) {
    // The last bit stands for all that lie outside.
    bits_ = Bitmap(span + 2, false);
    for (const uint64_t member : members) bits_.Set(member - first_);
    return;
  }
  shift_ = std::countl_zero(kHashedBitsPerMember * members.size());
  bits_ = Bitmap(size_t{1} << (64 - shift_), false);
  WordIndex& index = index_.emplace();
  for (const uint64_t member : members) {
    index.Add(member);
    bits_.Set(HashOfWord(member) >> shift_);
  }
}

Bitmap WordSet::Mark(const uint64_t* words, size_t count) const {
  const uint64_t* const bits = bits_.words();
  if (!index_) {
    return Bitmap::Where(count, [=, first = first_, outside = bits_.size() - 1](size_t i) {
      return IsSet(bits, std::min<uint64_t>(words[i] - first, outside));
    });
  }
  const Bitmap likely = Bitmap::Where(
      count, [=, shift = shift_](size_t i) { return IsSet(bits, HashOfWord(words[i]) >> shift); });
  Bitmap marks(count, false);
  likely.ForEachSet([&, &index = *index_](size_t i) {
    if (index.Find(words[i]) != kNoId) marks.Set(i);
  });
  return marks;
}

}  // namespace lakesift
