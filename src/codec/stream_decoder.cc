#include "codec/stream_decoder.h"

#include <brotli/decode.h>
#include <bzlib.h>
#include <isa-l/igzip_lib.h>
#include <lzma.h>
#include <zstd.h>

#include <algorithm>

#include "base/buffer.h"
#include "base/fail.h"

namespace lakesift {
namespace {

// The longest that zstd's own command writes. Only as much of it is touched as there is text.
constexpr int kMostWindowLog = 31;

// ISA-L's inflate is more than twice as quick as zlib's, and libdeflate's cannot stream.
class GzipDecoder final : public StreamDecoder {
 public:
  explicit GzipDecoder(bool is_zlib = false) : is_zlib_(is_zlib) {}

  size_t Decode(std::span<const uint8_t>& input, std::span<uint8_t> output,
                bool input_ends) override {
    // Zeros may pad the last member.
    while (!in_member_ && !input.empty() && input[0] == 0) input = input.subspan(1);
    if (!in_member_ && input.empty()) return 0;
    if (!in_member_) StartMember();
    const auto room = static_cast<uint32_t>(std::min<size_t>(output.size(), INT32_MAX));
    const size_t unread = input.size();
    state_.next_in = const_cast<uint8_t*>(input.data());
    state_.avail_in = static_cast<uint32_t>(unread);
    state_.next_out = output.data();
    state_.avail_out = room;
    int status = ISAL_DECOMP_OK;
    // Left to itself, it forgets a header that comes in two pieces.
    if (in_header_)
      in_header_ = (status = isal_read_gzip_header(&state_, &header_)) != ISAL_DECOMP_OK;
    if (!in_header_) status = isal_inflate(&state_);
    input = input.last(state_.avail_in);
    if (status < 0 || status == ISAL_NEED_DICT) FailBadData("the gzip data is damaged");
    in_member_ = state_.block_state != ISAL_BLOCK_FINISH;
    if (in_member_ && input_ends && input.size() == unread && state_.avail_out == room)
      FailBadData("the gzip data is cut short");
    return room - state_.avail_out;
  }

 private:
  void StartMember() {
    isal_inflate_init(&state_);
    isal_gzip_header_init(&header_);
    state_.crc_flag = is_zlib_ ? ISAL_ZLIB : ISAL_GZIP_NO_HDR_VER;
    in_header_ = !is_zlib_;
  }

  const bool is_zlib_;
  inflate_state state_{};
  isal_gzip_header header_{};
  bool in_member_ = false;
  bool in_header_ = false;
};

class ZstdDecoder final : public StreamDecoder {
 public:
  ZstdDecoder() {
    if (!context_) throw std::bad_alloc();
    ZSTD_DCtx_setParameter(context_.get(), ZSTD_d_windowLogMax, kMostWindowLog);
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
    // The window takes memory only as far as it has been filled.
    window_.RaiseTo(std::min<uint64_t>(ZSTD_sizeof_DCtx(context_.get()), produced_ += out.pos));
    return out.pos;
  }

 private:
  std::unique_ptr<ZSTD_DCtx, decltype(&ZSTD_freeDCtx)> context_{ZSTD_createDCtx(), ZSTD_freeDCtx};
  bool in_frame_ = false;
  uint64_t produced_ = 0;
  MemoryCharge window_;
};

// Parallel compressors write many streams, one after another.
class Bzip2Decoder final : public StreamDecoder {
 public:
  Bzip2Decoder() = default;
  Bzip2Decoder(const Bzip2Decoder&) = delete;
  Bzip2Decoder& operator=(const Bzip2Decoder&) = delete;
  ~Bzip2Decoder() override {
    if (in_stream_) BZ2_bzDecompressEnd(&stream_);
  }

  size_t Decode(std::span<const uint8_t>& input, std::span<uint8_t> output,
                bool input_ends) override {
    if (!in_stream_ && input.empty()) return 0;
    if (!in_stream_ && BZ2_bzDecompressInit(&stream_, 0, 0) != BZ_OK) throw std::bad_alloc();
    in_stream_ = true;
    const auto room = static_cast<unsigned>(std::min<size_t>(output.size(), INT32_MAX));
    const bool had_input = !input.empty();
    stream_.next_in = const_cast<char*>(AsText(input).data());
    stream_.avail_in = static_cast<unsigned>(input.size());
    stream_.next_out = reinterpret_cast<char*>(output.data());
    stream_.avail_out = room;
    const int status = BZ2_bzDecompress(&stream_);
    input = input.last(stream_.avail_in);
    const size_t size = room - stream_.avail_out;
    if (status == BZ_MEM_ERROR) throw std::bad_alloc();
    if (status < 0) FailBadData("the bzip2 data is damaged");
    if (status == BZ_STREAM_END) {
      BZ2_bzDecompressEnd(&stream_);
      in_stream_ = false;
    } else if (input_ends && !had_input && size == 0) {
      FailBadData("the bzip2 data is cut short");
    }
    return size;
  }

 private:
  bz_stream stream_{};
  bool in_stream_ = false;
};

class XzDecoder final : public StreamDecoder {
 public:
  XzDecoder() {
    if (lzma_stream_decoder(&stream_, uint64_t{1} << kMostWindowLog, LZMA_CONCATENATED) != LZMA_OK)
      throw std::bad_alloc();
  }
  XzDecoder(const XzDecoder&) = delete;
  XzDecoder& operator=(const XzDecoder&) = delete;
  ~XzDecoder() override { lzma_end(&stream_); }

  size_t Decode(std::span<const uint8_t>& input, std::span<uint8_t> output,
                bool input_ends) override {
    if (has_ended_) return 0;
    const bool had_input = !input.empty();
    stream_.next_in = input.data();
    stream_.avail_in = input.size();
    stream_.next_out = output.data();
    stream_.avail_out = output.size();
    const lzma_ret status = lzma_code(&stream_, input_ends ? LZMA_FINISH : LZMA_RUN);
    input = input.last(stream_.avail_in);
    const size_t size = output.size() - stream_.avail_out;
    has_ended_ = status == LZMA_STREAM_END;
    if (status == LZMA_MEM_ERROR) throw std::bad_alloc();
    if (!has_ended_ && status != LZMA_OK && status != LZMA_BUF_ERROR)
      FailBadData("the xz data is damaged");
    if (!has_ended_ && input_ends && !had_input && size == 0)
      FailBadData("the xz data is cut short");
    window_.RaiseTo(std::min(lzma_memusage(&stream_), stream_.total_out));
    return size;
  }

 private:
  lzma_stream stream_{};
  MemoryCharge window_;
  bool has_ended_ = false;
};

class BrotliDecoder final : public StreamDecoder {
 public:
  BrotliDecoder() {
    if (!state_) throw std::bad_alloc();
  }

  size_t Decode(std::span<const uint8_t>& input, std::span<uint8_t> output,
                bool input_ends) override {
    const uint8_t* in = input.data();
    uint8_t* out = output.data();
    size_t unread = input.size();
    size_t room = output.size();
    const auto result =
        BrotliDecoderDecompressStream(state_.get(), &unread, &in, &room, &out, nullptr);
    input = input.last(unread);
    if (result == BROTLI_DECODER_RESULT_ERROR ||
        (result == BROTLI_DECODER_RESULT_SUCCESS && unread > 0))
      FailBadData("the brotli data is damaged");
    if (result == BROTLI_DECODER_RESULT_NEEDS_MORE_INPUT && input_ends && room == output.size())
      FailBadData("the brotli data is cut short");
    return output.size() - room;
  }

 private:
  std::unique_ptr<BrotliDecoderState, decltype(&BrotliDecoderDestroyInstance)> state_{
      BrotliDecoderCreateInstance(nullptr, nullptr, nullptr), BrotliDecoderDestroyInstance};
};

}  // namespace

std::unique_ptr<StreamDecoder> DecoderOfContent(std::string_view coding) {
  if (coding == "gzip" || coding == "x-gzip" || coding == "deflate")
    return std::make_unique<GzipDecoder>(coding == "deflate");
  if (coding == "zstd") return std::make_unique<ZstdDecoder>();
  return coding == "br" ? std::make_unique<BrotliDecoder>() : nullptr;
}

std::unique_ptr<StreamDecoder> DecompressorFor(std::span<const uint8_t> head) {
  using std::string_view_literals::operator""sv;
  const std::string_view magic = AsText(head);
  if (magic.starts_with("\x1F\x8B")) return std::make_unique<GzipDecoder>();
  // Parallel compressors start with a skippable frame.
  const bool is_skippable =
      magic.size() >= 4 && (head[0] & 0xF0) == 0x50 && magic.substr(1, 3) == "\x2A\x4D\x18";
  if (is_skippable || magic.starts_with("\x28\xB5\x2F\xFD")) return std::make_unique<ZstdDecoder>();
  if (magic.size() >= 4 && magic.starts_with("BZh") && magic[3] >= '1' && magic[3] <= '9')
    return std::make_unique<Bzip2Decoder>();
  if (magic.starts_with("\xFD\x37\x7A\x58")) return std::make_unique<XzDecoder>();
  static constexpr std::pair<std::string_view, const char*> kOthers[] = {
      {"\x04\x22\x4D\x18"sv, "lz4"}, {"PK\x03\x04"sv, "zip (as Excel workbooks are)"}};
  for (const auto& [other, name] : kOthers) {
    if (magic.starts_with(other))
      Fail(ErrorKind::kUnsupported,
           "the file is packed with {}; only gzip, zstd, bzip2 and xz are read", name);
  }
  return nullptr;
}

}  // namespace lakesift
