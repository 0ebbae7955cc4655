#include "codec/lzo.h"

#include <algorithm>

#include "base/bits.h"

namespace lakesift {
namespace {

constexpr size_t kCopyStep = 16;
// The distance that far matches count from. A far match at exactly this distance ends the block.
constexpr size_t kFarDistance = 16'384;

// Bytes to repeat from earlier output, and the literals that follow them.
struct Match {
  size_t length;
  size_t distance;
  size_t literals;
};

class BlockDecoder {
 public:
  BlockDecoder(std::span<const uint8_t> input, std::span<uint8_t> output)
      : input_(input), output_(output) {}

  std::optional<size_t> Run() {
    // What a small opcode means depends on how many literals came just before it.
    size_t literals = 0;
    if (!input_.empty() && input_[0] > 17) literals = Byte() - 17;
    while (CopyLiterals(literals)) {
      const size_t opcode = Byte();
      if (opcode < 16 && literals == 0) {
        literals = 3 + Length(opcode, 15);
        continue;
      }
      const Match match = ReadMatch(opcode, literals);
      if (opcode / 16 == 1 && match.distance == kFarDistance)
        return read_ == input_.size() ? std::optional(written_) : std::nullopt;
      if (!Repeat(match)) break;
      literals = match.literals;
    }
    return std::nullopt;
  }

 private:
  // Past the end this gives ones, which end every loop; the overrun is noticed afterwards.
  size_t Byte() { return read_++ < input_.size() ? input_[read_ - 1] : 1; }

  // A length of zero in the opcode goes on in the next bytes, where each zero adds 255.
  size_t Length(size_t opcode, size_t bits) {
    if ((opcode & bits) != 0) return opcode & bits;
    for (size_t length = bits;; length += 255) {
      if (const size_t byte = Byte(); byte != 0) return length + byte;
    }
  }

  Match ReadMatch(size_t opcode, size_t literals_before) {
    if (opcode >= 64) return {opcode / 32 + 1, Byte() * 8 + opcode / 4 % 8 + 1, opcode % 4};
    if (opcode < 16) {
      const size_t distance = Byte() * 4 + opcode / 4 + 1;
      return literals_before < 4 ? Match{2, distance, opcode % 4}
                                 : Match{3, distance + 2048, opcode % 4};
    }
    const size_t length = 2 + Length(opcode, opcode >= 32 ? 31 : 7);
    const size_t low = Byte();
    const size_t distance = Byte() * 64 + low / 4;
    return {length, distance + (opcode >= 32 ? 1 : kFarDistance * (1 + opcode / 8 % 2)), low % 4};
  }

  bool CopyLiterals(size_t count) {
    if (read_ + count > input_.size() || count > output_.size() - written_) return false;
    std::copy_n(input_.data() + read_, count, output_.data() + written_);
    read_ += count;
    written_ += count;
    return true;
  }

  bool Repeat(const Match& match) {
    const size_t room = output_.size() - written_;
    if (match.distance > written_ || match.length > room) return false;
    uint8_t* const target = output_.data() + written_;
    const uint8_t* const source = target - match.distance;
    if (match.distance >= kCopyStep && match.length + kCopyStep <= room) {
      CopyPadded<kCopyStep>(target, source, match.length);
    } else {
      for (size_t i = 0; i < match.length; ++i) target[i] = source[i];
    }
    written_ += match.length;
    return true;
  }

  std::span<const uint8_t> input_;
  std::span<uint8_t> output_;
  size_t read_ = 0;
  size_t written_ = 0;
};

}  // namespace

std::optional<size_t> LzoDecompress(std::span<const uint8_t> input, std::span<uint8_t> output) {
  return BlockDecoder(input, output).Run();
}

}  // namespace lakesift
