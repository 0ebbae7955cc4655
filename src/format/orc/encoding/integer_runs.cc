#include "format/orc/encoding/integer_runs.h"

#include <algorithm>

#include "simd/kernels.h"
#include "simd/packing.h"

namespace lakesift::orc {
namespace {

// The widths that the five bits of a header stand for.
constexpr std::array<uint8_t, 32> kWidths = {1,  2,  3,  4,  5,  6,  7,  8,  9,  10, 11,
                                             12, 13, 14, 15, 16, 17, 18, 19, 20, 21, 22,
                                             23, 24, 26, 28, 30, 32, 40, 48, 56, 64};

uint64_t ReadBigEndian(Stream& in, int bytes) {
  return simd::LoadPackedBigEndian(in.Take(bytes), 8 * bytes, 0);
}

// Writes in whole steps, which spares short runs a loop of unpredictable length.
template <typename T>
void FillPadded(T* out, size_t count, T value) {
  constexpr size_t kStep = 12;  // The short repeats of version 2 have up to 10 values.
  for (size_t done = 0; done < count; done += kStep) {
    for (size_t i = 0; i < kStep; ++i) out[done + i] = value;
  }
}

template <typename T>
void UnpackInto(const uint8_t* packed, int width, size_t count, bool zigzag, T* out) {
  simd::UnpackBigEndian(packed, width, count, zigzag, sizeof(T), reinterpret_cast<uint8_t*>(out));
}

}  // namespace

template <typename T>
uint64_t IntegerRuns<T>::Signed(uint64_t stored) const {
  return is_signed_ ? FromZigZag(stored) : stored;
}

template <typename T>
void IntegerRuns<T>::ReadHeaderV1(uint8_t header, Run& run) {
  if (header >= 0x80) {
    run.form = Form::kVarints;
    run.length = 0x100 - header;
    return;
  }
  run.length = header + 3;
  run.step = static_cast<uint64_t>(int64_t{static_cast<int8_t>(in_.ReadByte())});
  run.base = Signed(in_.ReadVarint());
}

template <typename T>
inline auto IntegerRuns<T>::ReadHeader() -> Run {
  // Runs can be a few values long, and copying one that was just written would stall.
  Run run;
  const uint8_t header = in_.ReadByte();
  if (!is_v2_) {
    ReadHeaderV1(header, run);
  } else if (header < 0x40) {
    run.length = 3 + header % 8;
    run.base = Signed(ReadBigEndian(in_, header / 8 + 1));
  } else {
    ReadLongHeader(header, run);
  }
  return run;
}

template <typename T>
inline void IntegerRuns<T>::ReadLongHeader(uint8_t header, Run& run) {
  const size_t width_code = header / 2 % 32;
  run.form = Form::kDirect;
  run.length = 1 + header % 2 * 256 + in_.ReadByte();
  run.width = kWidths[width_code];
  if (header >= 0xC0) {
    run.form = width_code == 0 ? Form::kSequence : Form::kDeltas;
    run.base = Signed(in_.ReadVarint());
    run.step = FromZigZag(in_.ReadVarint());
    if (run.form == Form::kDeltas && run.length < 2) in_.FailHere("a run of deltas has none");
  } else if (header >= 0x80) {
    ReadPatchedHeader(run);
  }
}

template <typename T>
void IntegerRuns<T>::ReadPatchedHeader(Run& run) {
  const uint8_t third = in_.ReadByte();
  const uint8_t fourth = in_.ReadByte();
  run.form = Form::kPatched;
  run.patches = fourth % 32;
  run.patch_width = kWidths[third % 32];
  const int entry_bits = run.patch_width + fourth / 32 + 1;
  if (entry_bits > 64 || run.width == 64) in_.FailHere("a run has patches beyond 64 bits");
  run.patch_entry_width = *std::ranges::lower_bound(kWidths, entry_bits);
  // The base has a sign bit and a magnitude.
  const int base_bytes = third / 32 + 1;
  const uint64_t stored = ReadBigEndian(in_, base_bytes);
  const uint64_t magnitude = stored & LowBits(8 * base_bytes - 1);
  run.base = stored == magnitude ? magnitude : 0 - magnitude;
}

template <typename T>
inline void IntegerRuns<T>::Unpack(const Run& run, T* out) {
  const size_t length = run.length;
  auto value = static_cast<T>(run.base);
  const auto step = static_cast<T>(run.step);
  switch (run.form) {
    case Form::kSequence:
      if (step == 0) return FillPadded(out, length, value);
      for (size_t i = 0; i < length; ++i, value += step) out[i] = value;
      return;
    case Form::kVarints:
      for (size_t i = 0; i < length; ++i) out[i] = static_cast<T>(Signed(in_.ReadVarint()));
      return;
    case Form::kDirect:
      return UnpackInto(in_.Take(run.packed_bytes()), run.width, length, is_signed_, out);
    case Form::kPatched:
      UnpackInto(in_.Take(run.packed_bytes()), run.width, length, false, out);
      ApplyPatches(run, out);
      for (size_t i = 0; i < length; ++i) out[i] += value;
      return;
    case Form::kDeltas:
      UnpackInto(in_.Take(run.packed_bytes()), run.width, length - 2, false, out + 2);
      out[0] = value;
      out[1] = value += step;
      // The other deltas are magnitudes, which go the way of the first.
      if (static_cast<int64_t>(run.step) < 0) {
        for (size_t i = 2; i < length; ++i) out[i] = value -= out[i];
      } else {
        for (size_t i = 2; i < length; ++i) out[i] = value += out[i];
      }
  }
}

// A patch gives a value its high bits. One of zero only bridges a long gap.
template <typename T>
void IntegerRuns<T>::ApplyPatches(const Run& run, T* out) {
  if (run.patches == 0) return;
  const uint8_t* const entries = in_.Take(run.patch_bytes());
  uint64_t position = 0;
  for (size_t i = 0; i < run.patches; ++i) {
    const uint64_t entry = simd::LoadPackedBigEndian(entries, run.patch_entry_width, i);
    position += entry >> run.patch_width;
    if (position >= run.length) in_.FailHere("a patch lies outside its run");
    out[position] |= static_cast<T>((entry & LowBits(run.patch_width)) << run.width);
  }
}

template <typename T>
void IntegerRuns<T>::SkipBody(const Run& run) {
  if (run.form == Form::kVarints) {
    for (size_t left = run.length; left > 0;) left -= static_cast<size_t>(in_.ReadByte() < 0x80);
  } else if (run.form != Form::kSequence) {
    in_.Skip(run.packed_bytes() + run.patch_bytes());
  }
}

template <typename T>
void IntegerRuns<T>::Hold(const Run& run) {
  repeats_ = run.form == Form::kSequence && run.step == 0;
  if (repeats_) {
    held_[0] = static_cast<T>(run.base);
  } else {
    Unpack(run, held_.data());
  }
  next_ = 0;
  left_ = run.length;
}

template <typename T>
void IntegerRuns<T>::Seek(size_t group) {
  left_ = 0;
  Skip(in_.Seek(group).values);
}

template <typename T>
void IntegerRuns<T>::Skip(uint64_t count) {
  while (count > left_) {
    count -= std::exchange(left_, 0);
    const Run run = ReadHeader();
    if (run.length > count) {
      Hold(run);
    } else {
      SkipBody(run);
      count -= run.length;
    }
  }
  next_ += count;
  left_ -= count;
}

template <typename T>
void IntegerRuns<T>::Read(size_t count, T* out) {
  const T* const end = out + count;
  const auto read_held = [&] {
    const size_t step = std::min<size_t>(end - out, left_);
    out =
        repeats_ ? std::fill_n(out, step, held_[0]) : std::copy_n(held_.data() + next_, step, out);
    next_ += step;
    left_ -= step;
  };
  read_held();
  while (out < end) {
    const Run run = ReadHeader();
    if (run.length > static_cast<size_t>(end - out)) {
      Hold(run);
      return read_held();
    }
    Unpack(run, out);
    out += run.length;
  }
}

template <typename T>
auto IntegerRuns<T>::PeekRepeat() -> Repeat {
  if (left_ == 0) Hold(ReadHeader());
  return {held_[0], repeats_ ? left_ : 0};
}

template class IntegerRuns<uint16_t>;
template class IntegerRuns<uint32_t>;
template class IntegerRuns<uint64_t>;

}  // namespace lakesift::orc
