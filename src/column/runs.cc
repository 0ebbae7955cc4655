#include "column/runs.h"

#include <unordered_map>

#include "column/gather.h"
#include "column/type_traits.h"

namespace lakesift {
namespace {

using Piece = std::span<const uint8_t>;

// Each piece is asked of the memory well before its turn.
template <typename PieceAt, typename Take>
void ForEachPiece(size_t count, const PieceAt& piece_at, const Take& take) {
  constexpr size_t kAhead = 8;
  constexpr size_t kMostBytesAhead = 1024;
  for (size_t i = 0; i < count; ++i) {
    if (i + kAhead < count) {
      const Piece later = piece_at(i + kAhead);
      for (size_t at = 0; at < std::min(later.size() + 63, kMostBytesAhead); at += 64)
        __builtin_prefetch(later.data() + at);
    }
    take(i, piece_at(i));
  }
}

class Joiner {
 public:
  Joiner(std::span<const Column* const> sources, std::span<const RowRun> runs)
      : sources_(sources), runs_(runs), out_{sources[0]->type} {
    for (const RowRun& run : runs) out_.length += run.size;
  }

  Column Join() && {
    const TypeId id = out_.type.id;
    const size_t coded = std::ranges::count_if(sources_, &IsCoded);
    if (id == TypeId::kNull || id == TypeId::kBool || id == TypeId::kSparseUnion ||
        (coded > 0 && coded < sources_.size()))
      return RowByRow();
    JoinValidity();
    if (coded > 0) {
      JoinCodes();
    } else if (id == TypeId::kStruct) {
      for (size_t i = 0; i < out_.type.children.size(); ++i) JoinChild(i, runs_);
    } else if (FamilyOf(out_.type) == Family::kList) {
      JoinChild(0, JoinOffsets());
    } else if (id == TypeId::kString || id == TypeId::kBinary) {
      const std::vector<RowRun> texts = JoinOffsets();
      out_.data = JoinBytes(texts, &Column::data, 1, out_.offsets()[out_.length]);
    } else {
      out_.values = JoinBytes(runs_, &Column::values, WidthOf(out_.type), out_.length);
    }
    return std::move(out_);
  }

 private:
  static bool IsCoded(const Column* column) { return column->dictionary != nullptr; }

  Column RowByRow() const {
    std::vector<RowRef> rows;
    rows.reserve(out_.length);
    for (const RowRun& run : runs_) {
      for (uint32_t i = 0; i < run.size; ++i) rows.push_back({run.source, run.first + i});
    }
    return Gather(out_.type, sources_, rows);
  }

  void JoinValidity() {
    if (std::ranges::all_of(sources_, [](const Column* one) { return one->null_count == 0; }))
      return;
    Bitmap valid;
    for (const RowRun& run : runs_) {
      const Column& source = *sources_[run.source];
      source.validity.empty() ? valid.Append(source.null_count == 0, run.size)
                              : valid.Append(source.validity.data(), run.first, run.size);
    }
    out_.SetValidity(std::move(valid));
  }

  Buffer JoinBytes(std::span<const RowRun> runs, Bytes Column::*bytes, size_t width,
                   size_t count) const {
    Buffer joined(count * width);
    uint8_t* next = joined.data();
    ForEachPiece(
        runs.size(),
        [&](size_t i) {
          return Piece((sources_[runs[i].source]->*bytes).data() + runs[i].first * width,
                       runs[i].size * width);
        },
        [&](size_t /*i*/, Piece piece) { next = std::ranges::copy(piece, next).out; });
    return joined;
  }

  // Calls `take` with each run, and with its 32-bit numbers.
  template <typename Take>
  void ForEachRunOfNumbers(const Take& take) const {
    ForEachPiece(
        runs_.size(),
        [&](size_t i) {
          return sources_[runs_[i].source]->values.span().subspan(size_t{4} * runs_[i].first,
                                                                  size_t{4} * runs_[i].size);
        },
        [&](size_t i, Piece piece) {
          take(runs_[i], reinterpret_cast<const uint32_t*>(piece.data()));
        });
  }

  // Returns the runs of bytes or items.
  std::vector<RowRun> JoinOffsets() {
    Buffer offsets((out_.length + 1) * sizeof(int32_t));
    auto* next = offsets.as<uint32_t>();
    *next++ = 0;
    std::vector<RowRun> inner;
    uint64_t end = 0;
    ForEachRunOfNumbers([&](const RowRun run, const uint32_t* own) {
      const uint32_t shift = end - own[0];
      for (size_t i = 0; i < run.size; ++i) next[i] = own[i + 1] + shift;
      next += run.size;
      inner.push_back({run.source, own[0], own[run.size] - own[0]});
      end += inner.back().size;
    });
    CheckedOffset(end);
    out_.values = std::move(offsets);
    return inner;
  }

  // The dictionary is all of theirs, one after another.
  void JoinCodes() {
    std::unordered_map<const Column*, uint32_t> starts;
    std::vector<uint32_t> shifts;
    std::vector<Column> dictionaries;
    uint64_t entries = 0;
    for (const Column* source : sources_) {
      const auto [start, is_new] = starts.try_emplace(source->dictionary.get(), entries);
      if (is_new) entries += dictionaries.emplace_back(*source->dictionary).length;
      shifts.push_back(start->second);
    }
    if (dictionaries.size() > 1 && entries > out_.length / 8) {
      out_ = RowByRow();
      return;
    }
    Buffer codes(out_.length * sizeof(uint32_t));
    auto* next = codes.as<uint32_t>();
    ForEachRunOfNumbers([&](const RowRun run, const uint32_t* own) {
      for (size_t i = 0, shift = shifts[run.source]; i < run.size; ++i) next[i] = own[i] + shift;
      next += run.size;
    });
    out_.values = std::move(codes);
    out_.dictionary = dictionaries.size() == 1
                          ? sources_[0]->dictionary
                          : std::make_shared<const Column>(Concatenated(dictionaries));
  }

  void JoinChild(size_t index, std::span<const RowRun> runs) {
    std::vector<const Column*> children;
    for (const Column* source : sources_) children.push_back(&source->children[index]);
    out_.children.push_back(JoinRuns(children, runs));
  }

  std::span<const Column* const> sources_;
  std::span<const RowRun> runs_;
  Column out_;
};

}  // namespace

Column JoinRuns(std::span<const Column* const> sources, std::span<const RowRun> runs) {
  return Joiner(sources, runs).Join();
}

}  // namespace lakesift
