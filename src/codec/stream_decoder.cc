#include "codec/stream_decoder.h"

#define ZLIB_CONST
#include <zlib.h>
#include <zstd.h>

#include <algorithm>

#include "base/buffer.h"
#include "base/fail.h"

namespace lakesift {
namespace {

class GzipDecoder final : public StreamDecoder {
 public:
  GzipDecoder() {
    constexpr int kGzipOnly = 16;
    if (inflateInit2(&stream_, MAX_WBITS + kGzipOnly) != Z_OK) throw std::bad_alloc();
  }
  GzipDecoder(const GzipDecoder&) = delete;
  GzipDecoder& operator=(const GzipDecoder&) = delete;
  ~GzipDecoder() override { inflateEnd(&stream_); }

  size_t Decode(std::span<const uint8_t>& input, std::span<uint8_t> output,
                bool input_ends) override {
    // Zeros may pad the last member.
    while (!in_member_ && !input.empty() && input[0] == 0) input = input.subspan(1);
    if (!in_member_ && input.empty()) return 0;
    const auto room = static_cast<uInt>(std::min<size_t>(output.size(), INT32_MAX));
    stream_.next_in = input.data();
    stream_.avail_in = static_cast<uInt>(input.size());
    stream_.next_out = output.data();
    stream_.avail_out = room;
    const int status = inflate(&stream_, Z_NO_FLUSH);
    input = input.last(stream_.avail_in);
    if (status == Z_MEM_ERROR) throw std::bad_alloc();
    if (status == Z_BUF_ERROR && input_ends) FailBadData("the gzip data is cut short");
    if (status != Z_OK && status != Z_STREAM_END && status != Z_BUF_ERROR)
      FailBadData("the gzip data is damaged");
    in_member_ = status != Z_STREAM_END;
    if (!in_member_) inflateReset(&stream_);
    return room - stream_.avail_out;
  }

 private:
  z_stream stream_{};
  bool in_member_ = false;
};

class ZstdDecoder final : public StreamDecoder {
 public:
  ZstdDecoder() {
    if (!context_) throw std::bad_alloc();
  }

  size_t Decode(std::span<const uint8_t>& input, std::span<uint8_t> output,
                bool input_ends) override {
    if (!in_frame_ && input.empty()) return 0;
    ZSTD_inBuffer in{input.data(), input.size(), 0};
    ZSTD_outBuffer out{output.data(), output.size(), 0};
    const size_t status = ZSTD_decompressStream(context_.get(), &out, &in);
    if (ZSTD_isError(status) != 0)
      FailBadData("the zstd data cannot be read: {}", ZSTD_getErrorName(status));
    in_frame_ = status != 0;
    if (in_frame_ && input_ends && in.pos == 0 && out.pos == 0)
      FailBadData("the zstd data is cut short");
    input = input.subspan(in.pos);
    return out.pos;
  }

 private:
  std::unique_ptr<ZSTD_DCtx, decltype(&ZSTD_freeDCtx)> context_{ZSTD_createDCtx(), ZSTD_freeDCtx};
  bool in_frame_ = false;
};

}  // namespace

std::unique_ptr<StreamDecoder> DecompressorFor(std::span<const uint8_t> head) {
  using std::string_view_literals::operator""sv;
  const std::string_view magic = AsText(head);
  if (magic.starts_with("\x1F\x8B")) return std::make_unique<GzipDecoder>();
  // Parallel compressors start with a skippable frame.
  const bool is_skippable =
      magic.size() >= 4 && (head[0] & 0xF0) == 0x50 && magic.substr(1, 3) == "\x2A\x4D\x18";
  if (is_skippable || magic.starts_with("\x28\xB5\x2F\xFD")) return std::make_unique<ZstdDecoder>();
  static constexpr std::pair<std::string_view, const char*> kOthers[] = {
      {"BZh9"sv, "bzip2"},
      {"\xFD\x37\x7A\x58"sv, "xz"},
      {"\x04\x22\x4D\x18"sv, "lz4"},
      {"PK\x03\x04"sv, "zip (as Excel workbooks are)"}};
  for (const auto& [other, name] : kOthers) {
    if (magic.starts_with(other))
      Fail(ErrorKind::kUnsupported, "the file is packed with {}; only gzip and zstd are read",
           name);
  }
  return nullptr;
}

}  // namespace lakesift
