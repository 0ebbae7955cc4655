#include "codec/zstd/sequences.h"

#include "codec/move.h"
#include "codec/zstd/bits.h"
#include "codec/zstd/sequence_batch.h"

namespace lakesift::zstd {
namespace {

// The most that a quickly read sequence takes from the stream, which is what one load gives.
constexpr size_t kMostQuickBits = 56;
static_assert(kMostQuickExtraBits + 9 + 8 + 9 <= kMostQuickBits);
// A quick copy writes no further than this past its end.
constexpr size_t kMostOverrun = 64;

// Sequences pass three stages, a batch at a time: their states are read from the stream, their
// fields are worked out by vector instructions, and their bytes are copied. Reading is one chain of
// dependent loads, so the loop that reads a batch copies the one before it while it waits.
class SequenceRunner {
 public:
  SequenceRunner(std::span<const uint8_t> stream, size_t count, const SequenceTables& tables,
                 std::span<const uint8_t>& literals, Output& out)
      : in_(stream), unread_(count), tables_(tables), literals_(literals), out_(out) {
    for (size_t field = 0; field < states_.size(); ++field)
      states_[field] = in_.Read(tables.logs[field]);
    Require(in_.left >= 0);
  }

  void Run() {
    while (unread_ + batch_.count > 0 && !out_.has_enough()) {
      const size_t to_read = SafeReads();
      const size_t read = batch_.width == kNarrowMove ? ReadAndCopy<kNarrowMove>(to_read)
                                                      : ReadAndCopy<kWideMove>(to_read);
      unread_ -= read;
      RunTuned([this, read] { batch_.Resolve(read, out_.next - out_.begin); });
      if (unread_ > 0 && (read < to_read || to_read == 0)) ReadCarefully();
    }
    Require(unread_ > 0 || in_.left == 0);
  }

 private:
  // So many sequences stay within the stream, whatever they are. The last of all is not among them,
  // since it has no next states.
  size_t SafeReads() const {
    return std::min({SequenceBatch::kMostQuick, std::max<size_t>(unread_, 1) - 1,
                     static_cast<size_t>(in_.left) / kMostQuickBits});
  }

  // How many of the batch leave room for an overrun.
  size_t SafeCopies() const {
    const size_t room = out_.end - out_.next;
    size_t bytes = batch_.literal_bytes + batch_.match_bytes;
    Require(batch_.literal_bytes <= literals_.size() && bytes <= room);
    size_t count = batch_.count;
    for (; count > 0 && bytes + kMostOverrun > room; --count)
      bytes -= batch_.literals[count - 1] + batch_.matches[count - 1];
    return count;
  }

  // Copies the whole batch, and reads the next, which may end early. Gives how many were read.
  template <size_t Width>
  size_t ReadAndCopy(size_t to_read) {
    const size_t to_copy = SafeCopies();
    const size_t both = RunQuickly<true, Width>(0, std::min(to_read, to_copy));
    RunQuickly<false, Width>(both, to_copy);
    for (size_t i = to_copy; i < batch_.count; ++i) CopyCarefully(i);
    return RunQuickly<true, 0>(both, to_read);
  }

  template <bool Reads, size_t Width>
  size_t RunQuickly(size_t i, size_t end) {
    if (i < end) RunTuned([this, &i, end] { i = QuickLoop<Reads, Width>(i, end); });
    return i;
  }

  // Copies nothing if `Width` is 0. Stops before reading a sequence of too many bits. It works on
  // locals, because the compiler must assume that a store of bytes changes any member.
  template <bool Reads, size_t Width>
  size_t QuickLoop(size_t i, size_t end) {
    const auto& tables = tables_.states;
    const uint8_t* const stream = in_.bytes - 7;
    uint64_t bits_left = in_.left;
    auto [literal_state, offset_state, match_state] = states_;
    RecentOffsets recent = out_.recent;
    const uint8_t* literal = literals_.data();
    uint8_t* out = out_.next;

    for (; i < end; ++i) {
      if constexpr (Reads) {
        const auto sum = Load<uint64_t>(&tables[kOffset][offset_state]) +
                         Load<uint64_t>(&tables[kMatchLength][match_state]) +
                         Load<uint64_t>(&tables[kLiteralLength][literal_state]);
        if (static_cast<int64_t>(sum) < 0) [[unlikely]]
          break;
        // The fields are taken from the low end, which is the reverse of their order in the stream.
        uint64_t word = Load<uint64_t>(stream + bits_left / 8) >> ((bits_left | 56) - sum) % 64;
        bits_left -= static_cast<uint8_t>(sum);
        const auto advance = [&](Field field, size_t& state) {
          const FseState& old = tables[field][state];
          const size_t bits = old.state_bits;
          state = old.next + (std::exchange(word, word >> bits) & ((uint64_t{1} << bits) - 1));
        };
        advance(kOffset, offset_state);
        advance(kMatchLength, match_state);
        advance(kLiteralLength, literal_state);
        batch_.meanings[i] = sum;
        batch_.extra_bits[i] = word;
      }
      if constexpr (Width > 0) {
        const uint32_t offset = recent.Use(batch_.choices[i], batch_.new_offsets[i]);
        const size_t literals = batch_.literals[i];
        Move<Width>(out, literal);
        literal += literals;
        out += literals;
        if (offset >= batch_.least_quick_offsets[i]) [[likely]] {
          Move<Width>(out, out - offset);
        } else {
          for (auto back = static_cast<ptrdiff_t>(literals - Width); back > 0; back -= Width)
            Move<Width>(out - back, literal - back);
          CopyMatch(out, Checked(offset, recent, out), batch_.matches[i]);
        }
        out += batch_.matches[i];
      }
    }
    in_.left = static_cast<int64_t>(bits_left);
    states_ = {literal_state, offset_state, match_state};
    out_.recent = recent;
    literals_ = literals_.subspan(literal - literals_.data());
    out_.next = out;
    return i;
  }

  static void CopyMatch(uint8_t* target, size_t offset, size_t size) {
    if (offset < kMostOverrun) return CopyBack(target, offset, size);
    Move<32>(target, target - offset);
    for (size_t i = 32; i < size; i += kMostOverrun)
      Move<kMostOverrun, 32>(target + i, target - offset + i);
  }

  size_t Checked(size_t offset, RecentOffsets& recent, const uint8_t* target) const {
    if (offset == 0) offset = recent.Decrement();
    Require(offset > 0 && offset <= static_cast<size_t>(target - out_.begin));
    return offset;
  }

  void ReadCarefully() {
    std::array<uint32_t, 3> values;
    for (const Field field : {kOffset, kMatchLength, kLiteralLength}) {
      const auto meaning = Load<uint32_t>(&tables_.states[field][states_[field]]);
      const uint32_t bits = kMeaningPlaces[field].ExtraBits(meaning);
      values[field] = (kMeaningPlaces[field].Leading(meaning) << bits) + in_.Read(bits);
    }
    if (--unread_ > 0) {
      for (const Field field : {kLiteralLength, kMatchLength, kOffset}) {
        const FseState& state = tables_.states[field][states_[field]];
        states_[field] = state.next + in_.Read(state.state_bits);
      }
    }
    Require(in_.left >= 0);
    batch_.Append(values);
  }

  void CopyCarefully(size_t index) {
    const size_t literals = batch_.literals[index];
    const size_t match = batch_.matches[index];
    uint8_t* const target = std::copy_n(Take(literals_, literals).data(), literals, out_.next);
    const size_t offset = Checked(out_.recent.Use(batch_.choices[index], batch_.new_offsets[index]),
                                  out_.recent, target);
    // The last bytes go one by one, since nothing may be written past them.
    const size_t head = std::max<size_t>(match, 16) - 16;
    if (head > 0) CopyBack(target, offset, head);
    for (size_t i = head; i < match; ++i) target[i] = (target - offset)[i];
    out_.next = target + match;
  }

  BackwardBits in_;
  size_t unread_;
  const SequenceTables& tables_;
  std::array<size_t, 3> states_{};
  std::span<const uint8_t>& literals_;
  Output& out_;
  SequenceBatch batch_;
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
