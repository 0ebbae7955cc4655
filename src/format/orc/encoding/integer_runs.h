#pragma once

#include <array>

#include "format/orc/stream.h"

namespace lakesift::orc {

// Integers in runs, of either version, as T: uint16_t, uint32_t or uint64_t. Signed values come in
// two's complement, and bits that do not fit are lost.
template <typename T>
class IntegerRuns {
 public:
  struct Repeat {
    T value;
    size_t count;
  };

  // `in` must outlive this.
  IntegerRuns(Stream& in, bool is_v2, bool is_signed)
      : in_(in), is_v2_(is_v2), is_signed_(is_signed) {}

  void Seek(size_t group);
  // Passes whole runs without unpacking them.
  void Skip(uint64_t count);
  // Whole runs are unpacked straight into `out`, which must be padded.
  void Read(size_t count, T* out);

  // How many of the next values are known to equal the first without unpacking them: the rest of a
  // run of one value, or else none. Does not move. Requires there to be a next value.
  Repeat PeekRepeat();

 private:
  static constexpr size_t kLongestRun = 512;

  enum class Form : uint8_t { kSequence, kVarints, kDirect, kPatched, kDeltas };

  // What the header of a run says.
  struct Run {
    Form form = Form::kSequence;
    size_t length = 0;
    int width = 0;      // Of each packed value.
    uint64_t base = 0;  // The first value; or what a patched run adds to each.
    uint64_t step = 0;  // From the first value to the second.
    size_t patches = 0;
    int patch_width = 0;
    int patch_entry_width = 0;  // A gap and a patch.

    size_t packed_bytes() const {
      return CeilDiv((length - (form == Form::kDeltas ? 2 : 0)) * width, 8);
    }
    size_t patch_bytes() const { return CeilDiv(patches * patch_entry_width, 8); }
  };

  uint64_t Signed(uint64_t stored) const;
  Run ReadHeader();
  void ReadHeaderV1(uint8_t header, Run& run);
  void ReadLongHeader(uint8_t header, Run& run);
  void ReadPatchedHeader(Run& run);
  void Unpack(const Run& run, T* out);
  void ApplyPatches(const Run& run, T* out);
  void SkipBody(const Run& run);
  // Makes `run` the one that is partly read.
  void Hold(const Run& run);

  Stream& in_;
  bool is_v2_;
  bool is_signed_;

  // What is left of a run that is partly read. A run of one value has only the first in `held_`.
  size_t next_ = 0;
  size_t left_ = 0;
  bool repeats_ = false;
  std::array<T, kLongestRun + kPadding / sizeof(T)> held_{};
};

extern template class IntegerRuns<uint16_t>;
extern template class IntegerRuns<uint32_t>;
extern template class IntegerRuns<uint64_t>;

}  // namespace lakesift::orc
