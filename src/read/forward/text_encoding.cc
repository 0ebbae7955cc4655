#include "read/forward/text_encoding.h"

#include <iconv.h>
#include <utf8proc.h>

#include <algorithm>
#include <array>
#include <cerrno>

#include "base/bits.h"
#include "base/buffer.h"
#include "base/fail.h"
#include "base/text.h"

namespace lakesift {
namespace {

constexpr size_t kLongestCharacter = 4;

// No UTF-8 has this byte, so it makes only the record that it is in corrupt.
constexpr char kInvalid = '\xC0';
constexpr const char* kWindows1252 = "WINDOWS-1252";

class Transcoder final : public StreamDecoder {
 public:
  explicit Transcoder(std::string encoding)
      : encoding_(std::move(encoding)), iconv_(iconv_open("UTF-8", encoding_.c_str())) {
    if (reinterpret_cast<intptr_t>(iconv_) == -1)
      Fail(ErrorKind::kUnsupported, "this system's iconv does not know the encoding '{}'",
           encoding_);
  }
  Transcoder(const Transcoder&) = delete;
  Transcoder& operator=(const Transcoder&) = delete;
  ~Transcoder() override { iconv_close(iconv_); }

  size_t Decode(std::span<const uint8_t>& input, std::span<uint8_t> output,
                bool input_ends) override {
    // One step may give more than `output` is sure to have room for.
    if (ready_.empty()) ready_ = Convert(input, input_ends);
    const size_t size = ready_.copy(reinterpret_cast<char*>(output.data()), output.size());
    ready_.remove_prefix(size);
    return size;
  }

 private:
  std::string_view Convert(std::span<const uint8_t>& input, bool input_ends) {
    if (input.empty() && !input_ends) return {};
    // Without input, iconv gives what it has held back.
    char* in = input.empty() ? nullptr : const_cast<char*>(AsText(input).data());
    size_t in_left = input.size();
    char* out = buffer_.data();
    size_t room = buffer_.size() - kLongestCharacter;
    const int error = iconv(iconv_, &in, &in_left, &out, &room) == SIZE_MAX ? errno : 0;
    input = input.last(in_left);
    if (error == EINVAL && input_ends && out == buffer_.data())
      FailBadData("the {} text ends in the middle of a character", encoding_);
    if (error == EILSEQ && !input.empty()) {
      // Windows gives the five bytes that its table lacks their own code points, as Latin-1 does.
      if (encoding_ == kWindows1252) *out++ = '\xC2';
      *out++ = encoding_ == kWindows1252 ? static_cast<char>(input[0]) : kInvalid;
      input = input.subspan(std::min(UnitSize(), input.size()));
    }
    return {buffer_.data(), out};
  }

  size_t UnitSize() const {
    const std::string_view name = std::string_view{encoding_}.substr(0, 6);
    return EqualsIgnoringCase(name, "UTF-16") ? 2 : EqualsIgnoringCase(name, "UTF-32") ? 4 : 1;
  }

  std::string encoding_;
  iconv_t iconv_;
  std::array<char, size_t{32} << 10> buffer_{};
  std::string_view ready_;
};

// Text of another encoding is hardly ever valid UTF-8 by chance, so the majority decides.
bool IsMostlyUtf8(std::string_view text) {
  int64_t lead = 0;
  for (size_t at = 0; at < text.size(); ++at) {
    while (at + 8 < text.size() && (Load<uint64_t>(&text[at]) & 0x8080'8080'8080'8080) == 0)
      at += 8;
    if (static_cast<uint8_t>(text[at]) < 0x80) continue;
    utf8proc_int32_t character = 0;
    const auto size = utf8proc_iterate(AsBytes(text).data() + at,
                                       static_cast<utf8proc_ssize_t>(text.size() - at), &character);
    // The sample may end inside a character.
    const bool is_cut = size < 0 && text.size() - at < kLongestCharacter && text.size() % 1024 == 0;
    if (is_cut) break;
    lead += size > 0 ? 1 : -1;
    at += std::max<utf8proc_ssize_t>(size, 1) - 1;
  }
  return lead >= 0;
}

bool HasUtf32Mark(std::string_view head) {
  return head.starts_with({"\xFF\xFE\0\0", 4}) || head.starts_with({"\0\0\xFE\xFF", 4});
}

}  // namespace

std::optional<ByteOrderMark> FindByteOrderMark(std::string_view head) {
  if (head.starts_with("\xEF\xBB\xBF")) return ByteOrderMark{TextEncoding::kUtf8, 3};
  if (HasUtf32Mark(head)) return std::nullopt;
  if (head.starts_with("\xFF\xFE")) return ByteOrderMark{TextEncoding::kUtf16Le, 2};
  if (head.starts_with("\xFE\xFF")) return ByteOrderMark{TextEncoding::kUtf16Be, 2};
  return std::nullopt;
}

std::optional<TextEncoding> GuessEncoding(std::string_view head, char delimiter) {
  if (HasUtf32Mark(head))
    Fail(ErrorKind::kUnsupported, "the text is UTF-32; set encoding to utf-32");
  const std::string_view start = head.substr(0, 1024);
  size_t zeros[2] = {0, 0};
  size_t controls = 0;
  for (size_t i = 0; i < start.size(); ++i) {
    if (start[i] == '\0') ++zeros[i % 2];
    if (start[i] > '\0' && start[i] < ' ' && !IsSpace(start[i]) && start[i] != '\x1B' &&
        start[i] != delimiter)
      ++controls;
  }
  // In UTF-16, delimiters, digits and line breaks all have a zero on the same side.
  const size_t side = zeros[1] > zeros[0] ? 1 : 0;
  if (zeros[side] > start.size() / 8 && zeros[side] > 8 * zeros[1 - side] && controls < zeros[side])
    return side == 1 ? TextEncoding::kUtf16Le : TextEncoding::kUtf16Be;
  if (zeros[0] + zeros[1] + controls > 2 + start.size() / 16) return std::nullopt;
  return IsMostlyUtf8(head) ? TextEncoding::kUtf8 : TextEncoding::kWindows1252;
}

std::unique_ptr<StreamDecoder> TranscoderFor(TextEncoding encoding) {
  if (encoding == TextEncoding::kUtf8) return nullptr;
  if (encoding == TextEncoding::kWindows1252) return TranscoderFor(kWindows1252);
  return TranscoderFor(encoding == TextEncoding::kUtf16Be ? "UTF-16BE" : "UTF-16LE");
}

std::unique_ptr<StreamDecoder> TranscoderFor(const std::string& encoding) {
  return std::make_unique<Transcoder>(encoding);
}

uint64_t EncodedSize(std::string_view text, TextEncoding encoding) {
  if (encoding == TextEncoding::kUtf8) return text.size();
  const uint64_t characters =
      text.size() - std::count_if(text.begin(), text.end(), IsUtf8Continuation);
  if (encoding == TextEncoding::kWindows1252) return characters;
  return 2 * (characters + std::count_if(text.begin(), text.end(),
                                         [](char c) { return static_cast<uint8_t>(c) >= 0xF0; }));
}

}  // namespace lakesift
