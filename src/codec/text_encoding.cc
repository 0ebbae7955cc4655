#include "codec/text_encoding.h"

#include <utf8proc.h>

#include <algorithm>

#include "base/buffer.h"
#include "base/fail.h"
#include "base/text.h"

namespace lakesift {
namespace {

constexpr size_t kLongestCharacter = 4;

size_t Encode(uint32_t character, uint8_t* out) {
  if (character >= 0x80) return utf8proc_encode_char(static_cast<utf8proc_int32_t>(character), out);
  *out = character;
  return 1;
}

class Windows1252Decoder final : public StreamDecoder {
 public:
  size_t Decode(std::span<const uint8_t>& input, std::span<uint8_t> output,
                bool /*input_ends*/) override {
    // Bytes 0x80 to 0x9F; all others are their own code points, as in Latin-1.
    static constexpr char16_t kUpper[] = u"€\x81‚ƒ„…†‡ˆ‰Š‹Œ\x8DŽ\x8F\x90‘’“”•–—˜™š›œ\x9DžŸ";
    size_t size = 0;
    for (; !input.empty() && output.size() - size >= kLongestCharacter; input = input.subspan(1)) {
      size += Encode((input[0] & 0xE0) == 0x80 ? kUpper[input[0] - 0x80] : input[0], &output[size]);
    }
    return size;
  }
};

class Utf16Decoder final : public StreamDecoder {
 public:
  explicit Utf16Decoder(bool is_big_endian) : high_byte_(is_big_endian ? 0 : 1) {}

  size_t Decode(std::span<const uint8_t>& input, std::span<uint8_t> output,
                bool input_ends) override {
    if (input.size() == 1 && input_ends)
      FailBadData("the UTF-16 text ends in the middle of a character");
    const auto unit = [&](size_t i) -> uint32_t {
      return input[2 * i + high_byte_] << 8 | input[2 * i + 1 - high_byte_];
    };
    size_t size = 0;
    while (input.size() >= 2 && output.size() - size >= kLongestCharacter) {
      const bool is_high = (unit(0) & 0xFC00) == 0xD800;
      if (is_high && input.size() < 4 && !input_ends) break;
      const bool is_pair = is_high && input.size() >= 4 && (unit(1) & 0xFC00) == 0xDC00;
      size += Encode(is_pair ? 0x10000 + ((unit(0) & 0x3FF) << 10) + (unit(1) & 0x3FF) : unit(0),
                     &output[size]);
      input = input.subspan(is_pair ? 4 : 2);
    }
    return size;
  }

 private:
  size_t high_byte_;
};

// Text of another encoding is hardly ever valid UTF-8 by chance, so the majority decides.
bool IsMostlyUtf8(std::string_view text) {
  int64_t lead = 0;
  for (size_t at = 0; at < text.size(); ++at) {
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

}  // namespace

std::optional<ByteOrderMark> FindByteOrderMark(std::string_view head) {
  if (head.starts_with("\xEF\xBB\xBF")) return ByteOrderMark{TextEncoding::kUtf8, 3};
  if (head.starts_with({"\xFF\xFE\0\0", 4}) || head.starts_with({"\0\0\xFE\xFF", 4}))
    Fail(ErrorKind::kUnsupported, "the text is UTF-32; save it as UTF-8");
  if (head.starts_with("\xFF\xFE")) return ByteOrderMark{TextEncoding::kUtf16Le, 2};
  if (head.starts_with("\xFE\xFF")) return ByteOrderMark{TextEncoding::kUtf16Be, 2};
  return std::nullopt;
}

std::optional<TextEncoding> GuessEncoding(std::string_view head) {
  const std::string_view start = head.substr(0, 1024);
  size_t zeros[2] = {0, 0};
  size_t controls = 0;
  for (size_t i = 0; i < start.size(); ++i) {
    if (start[i] == '\0') ++zeros[i % 2];
    if (start[i] > '\0' && start[i] < ' ' && !IsSpace(start[i]) && start[i] != '\x1B') ++controls;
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
  if (encoding == TextEncoding::kWindows1252) return std::make_unique<Windows1252Decoder>();
  return std::make_unique<Utf16Decoder>(encoding == TextEncoding::kUtf16Be);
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
