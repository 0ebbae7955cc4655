#include "codec/zstd/sequences.h"

#include "codec/move.h"
#include "codec/zstd/bits.h"

namespace lakesift::zstd {
namespace {

// Of 512 sequences. With more, leaving a loop or mispredicting costs more than the other loop does.
constexpr size_t kMostLongInShortLoop = 16;
constexpr size_t kMostRecentToBranchOn = 16;

class SequenceRunner {
 public:
  SequenceRunner(std::span<const uint8_t> stream, size_t count, const SequenceTables& tables,
                 std::span<const uint8_t>& literals, Output& out)
      : in_(stream), left_(count), tables_(tables), literals_(literals), out_(out) {
    for (size_t field = 0; field < states_.size(); ++field)
      states_[field] = &tables.states[field][in_.Read(tables.logs[field])];
  }

  void Run() {
    const bool is_long =
        tables_.unusual[kLiteralLength] + tables_.unusual[kMatchLength] > kMostLongInShortLoop;
    if (tables_.unusual[kOffset] > kMostRecentToBranchOn)
      return is_long ? RunWith<kLong, true>() : RunWith<kShort, true>();
    is_long ? RunWith<kLong, false>() : RunWith<kShort, false>();
  }

 private:
  template <Loop Kind, bool OftenRecent>
  void RunWith() {
    while (left_ > 0 && !out_.has_enough()) {
      const size_t count = SafeCount(Kind);
      const size_t expected = left_ - count;
      if (count > 0) RunTuned([this, count] { RunQuickly<Kind, OftenRecent>(count); });
      if (count == 0 || left_ != expected) RunOneCarefully();
    }
    Require(left_ > 0 || in_.left == 0);
  }

  // So many sequences of a quick loop stay within the stream, the output and the literals' padding,
  // whatever they are. The last of all is not among them, since it has no next states.
  size_t SafeCount(Loop kind) const {
    const size_t room = out_.end - out_.next;
    const size_t fitting = room / (kQuickLiteralBytes[kind] + kQuickMatchBytes[kind]);
    return std::min(
        {left_ - 1, static_cast<size_t>(std::max<int64_t>(in_.left, 0)) / kMostQuickBits,
         std::max<size_t>(fitting, 1) - 1, kLiteralPadding / kQuickLiteralBytes[kLong]});
  }

  // Takes each sequence from one word, and branches on nothing that is hard to predict. It works on
  // locals, because the compiler must assume that a store of bytes changes any member.
  template <Loop Kind, bool OftenRecent>
  void RunQuickly(size_t count) {
    const auto& tables = tables_.states;
    const uint8_t* const stream = in_.bytes - 7;
    uint64_t bits_left = in_.left;
    auto [literal_state, offset_state, match_state] = states_;
    RecentOffsets recent = out_.recent;
    const uint8_t* literal = literals_.data();
    uint8_t* out = out_.next;
    const uint8_t* const begin = out_.begin;

    left_ -= count;
    for (; count > 0; --count) {
      const uint8_t all_bits = literal_state->all_bits[Kind] + offset_state->all_bits[Kind] +
                               match_state->all_bits[Kind];
      if (all_bits > kMostQuickBits) [[unlikely]]
        break;
      // The fields are taken from the low end, which is the reverse of their order in the stream.
      uint64_t word = Load<uint64_t>(stream + bits_left / 8) >> ((bits_left | 56) - all_bits) % 64;
      bits_left -= all_bits;
      const auto take = [&](size_t bits) {
        return std::exchange(word, word >> bits) & ((uint64_t{1} << bits) - 1);
      };
      const auto advance = [&](Field field, const FseState*& state) {
        const FseState* const old = state;
        state = &tables[field][old->next] + take(old->state_bits);
        return old;
      };
      const size_t offset_bits = advance(kOffset, offset_state)->extra_bits;
      const FseState* const of_match = advance(kMatchLength, match_state);
      const FseState* const of_literals = advance(kLiteralLength, literal_state);
      const size_t literals =
          of_literals->base + (Kind == kLong ? take(of_literals->extra_bits) : 0);
      const size_t match = of_match->base + (Kind == kLong ? take(of_match->extra_bits) : 0);
      const size_t offset =
          recent.Use<OftenRecent>(take(offset_bits) | uint64_t{1} << offset_bits, literals);

      Move<kQuickLiteralBytes[Kind]>(out, literal);
      literal += literals;
      out += literals;
      if (offset < match || offset > static_cast<size_t>(out - begin)) [[unlikely]] {
        CopyBack(out, Checked(offset, recent, out - begin), match);
      } else {
        for (size_t i = 0; i < kQuickMatchBytes[Kind]; i += 32) Move<32>(out + i, out - offset + i);
      }
      out += match;
    }
    left_ += count;
    in_.left = static_cast<int64_t>(bits_left);
    states_ = {literal_state, offset_state, match_state};
    out_.recent = recent;
    Take(literals_, literal - literals_.data());
    out_.next = out;
  }

  static size_t Checked(size_t offset, RecentOffsets& recent, size_t produced) {
    if (offset == 0) offset = recent.Decrement();
    Require(offset > 0 && offset <= produced);
    return offset;
  }

  void RunOneCarefully() {
    std::array<size_t, 3> values;
    for (const Field field : {kOffset, kMatchLength, kLiteralLength})
      values[field] =
          SequenceTables::BaseOf(field, *states_[field]) + in_.Read(states_[field]->extra_bits);
    if (--left_ > 0) {
      for (const Field field : {kLiteralLength, kMatchLength, kOffset})
        states_[field] =
            &tables_.states[field][states_[field]->next + in_.Read(states_[field]->state_bits)];
    }

    const auto [literals, stored_offset, match] = values;
    const size_t room = out_.end - out_.next;
    Require(in_.left >= 0 && literals + match <= room);
    uint8_t* const target = std::copy_n(Take(literals_, literals).data(), literals, out_.next);
    const size_t offset =
        Checked(out_.recent.Use<true>(stored_offset, literals), out_.recent, target - out_.begin);
    out_.next = target + match;
    if (offset >= match && match > kQuickMatchBytes[kLong]) {
      std::memcpy(target, target - offset, match);
    } else if (literals + match + 16 <= room) {
      CopyBack(target, offset, match);
    } else {
      // The last bytes go one by one, since nothing may be written past them.
      const size_t head = std::max<size_t>(match, 16) - 16;
      if (head > 0) CopyBack(target, offset, head);
      for (size_t i = head; i < match; ++i) target[i] = (target - offset)[i];
    }
  }

  BackwardBits in_;
  size_t left_;
  const SequenceTables& tables_;
  std::array<const FseState*, 3> states_{};
  std::span<const uint8_t>& literals_;
  Output& out_;
};

size_t TakeCount(std::span<const uint8_t>& section) {
  const size_t first = TakeNumber(section, 1);
  if (first == 255) return TakeNumber(section, 2) + 0x7F00;
  return first < 128 ? first : (first - 128) * 256 + TakeNumber(section, 1);
}

}  // namespace

void RunSequences(std::span<const uint8_t> section, std::span<const uint8_t> literals,
                  SequenceTables& tables, Output& out) {
  if (const size_t count = TakeCount(section); count > 0) {
    tables.Read(section);
    SequenceRunner(section, count, tables, literals, out).Run();
    if (out.has_enough()) return;
  } else {
    Require(section.empty());
  }
  Require(literals.size() <= static_cast<size_t>(out.end - out.next));
  out.next = std::copy(literals.begin(), literals.end(), out.next);
}

}  // namespace lakesift::zstd
