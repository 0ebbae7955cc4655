#include "io/http/first_look.h"

#include <algorithm>

#include "base/fail.h"
#include "base/text.h"
#include "codec/stream_decoder.h"
#include "io/http/reply.h"
#include "io/output_file.h"

namespace lakesift::http {
namespace {

// Enough for most footers and the page indexes before them, and it takes far less than a round
// trip.
constexpr uint64_t kTailBytes = uint64_t{256} << 10;

std::string RangeOfTail(uint64_t size) {
  return fmt::format("bytes={}-{}", size - std::min(size, kTailBytes),
                     std::max(size, kTailBytes) - 1);
}

// Null for a body that can be read as it is. Text is decompressed as it is read, where its first
// bytes say how.
std::unique_ptr<StreamDecoder> DecoderFor(const Resource& resource, const Response& response) {
  const std::string coding = AsciiLowered(response.Header("content-encoding"));
  if (coding.empty()) return nullptr;
  const std::string path = AsciiLowered(resource.url().path);
  const auto is_named = [&](const char* extension) { return path.ends_with(extension); };
  const bool is_binary = std::ranges::any_of(
      std::array{".parquet", ".parq", ".pq", ".orc", ".avro", ".arrow", ".feather"}, is_named);
  return is_binary || coding == "br" || coding == "deflate" ? DecoderOfContent(coding) : nullptr;
}

// One request for a range, or for all, and what it brought.
class Probe {
 public:
  Probe(Resource& resource, Counters& counters) : resource_(resource), counters_(counters) {}

  // An empty `range` asks for all.
  void Ask(std::string range, std::vector<int> expected_refusals) {
    range_ = std::move(range);
    call_.expected_refusals = std::move(expected_refusals);
    Perform(resource_, {&call_, 1}, counters_);
  }

  const Response& response() const { return last_; }
  bool is_encoded() const { return !range_.empty() && DecoderFor(resource_, last_); }
  // Whether a whole file came in place of its tail, and was turned down.
  bool was_turned_down() const { return was_turned_down_; }

  // Nothing if the server has not told it.
  std::optional<uint64_t> size() const {
    if (!last_.is_success())
      return last_.Header("content-range") == "bytes */0" ? std::optional<uint64_t>(0)
                                                          : std::nullopt;
    if (!IsPart(last_)) return was_turned_down_ ? ContentLength(last_) : body_.size();
    const std::optional<ContentRange> content = ContentRange::Of(last_);
    if (!content) return std::nullopt;
    return !content->file_size && is_suffix() ? content->range.end() : content->file_size;
  }

  bool has_tail() const {
    const std::optional<ContentRange> content = ContentRange::Of(last_);
    return !last_.is_success() || !content ? !was_turned_down_
                                           : content->range.offset + body_.size() == size();
  }

  FirstLook Finish() && {
    return {{size().value_or(0), TagOf(resource_, last_)},
            HasSettledTag(resource_, last_),
            std::move(call_.redirect),
            has_tail() && !copy_ ? Bytes::CopyOf(AsBytes(body_)) : Bytes(),
            std::move(copy_)};
  }

 private:
  bool is_suffix() const { return range_.starts_with("bytes=-"); }

  Metadata Start() {
    body_.clear();
    copy_.reset();
    decoder_.reset();
    was_turned_down_ = false;
    return range_.empty() ? Metadata() : Metadata{{"Range", range_}};
  }

  bool Receive(const Response& response, std::span<const uint8_t> bytes) {
    if (response.body_bytes == 0) decoder_ = DecoderFor(resource_, response);
    if (decoder_ && !range_.empty()) return false;
    if (decoder_) return Decode(bytes, false);
    body_ += AsText(bytes);
    const uint64_t whole_size = IsPart(response) ? 0 : ContentLength(response).value_or(0);
    if (!copy_ && std::max<uint64_t>(body_.size(), whole_size) <= kTailBytes) return true;
    if (IsPart(response)) FailRange(response);
    // This server may yet take a range that counts from the start.
    was_turned_down_ = is_suffix() && response.Header("accept-ranges") != "none";
    if (!was_turned_down_) Store(std::exchange(body_, {}));
    return !was_turned_down_;
  }

  bool Decode(std::span<const uint8_t> bytes, bool is_last) {
    std::vector<uint8_t> out(size_t{64} << 10);
    for (;;) {
      const size_t unread = bytes.size();
      const size_t size = decoder_->Decode(bytes, out, is_last);
      Store(AsText(std::span(out).first(size)));
      if (size == 0 && bytes.size() == unread) return true;
    }
  }

  void Store(std::string_view bytes) {
    if (!copy_) copy_.emplace(TemporaryFile());
    if (const int error = WriteAll(copy_->get(), bytes))
      FailSystem("cannot write a temporary file", error);
  }

  std::optional<std::string> Judge(const Response& response) {
    last_ = response;
    if (!response.is_success() || is_encoded()) return std::nullopt;
    if (decoder_) Decode({}, true);
    if (!IsPart(response)) return std::nullopt;
    const auto content = ContentRange::Of(response);
    if (!content || content->range.length < body_.size()) FailRange(response);
    return content->range.length > body_.size()
               ? std::optional<std::string>("the response was cut short")
               : std::nullopt;
  }

  // The size and the version will do, since reads can take up a body where it broke off.
  bool Salvage(const Response& response) {
    last_ = response;
    return body_.size() >= kLeastProgress && ContentRange::Of(response) && size();
  }

  Resource& resource_;
  Counters& counters_;
  Call call_{.start = std::bind_front(&Probe::Start, this),
             .receive = std::bind_front(&Probe::Receive, this),
             .finish = std::bind_front(&Probe::Judge, this),
             .salvage = std::bind_front(&Probe::Salvage, this)};
  std::string range_;
  std::string body_;
  std::unique_ptr<StreamDecoder> decoder_;
  std::optional<Descriptor> copy_;
  Response last_;
  bool was_turned_down_ = false;
};

}  // namespace

FirstLook FirstLook::At(Resource& resource, const Foresight& foresight, Counters& counters) {
  Probe probe(resource, counters);
  const auto lacks_size = [&] { return !probe.size() && !probe.is_encoded(); };
  if (foresight.takes_suffix_ranges)
    probe.Ask(fmt::format("bytes=-{}", kTailBytes), {400, 416, 501});
  if (!foresight.takes_suffix_ranges || lacks_size())
    probe.Ask(RangeOfTail(foresight.size.value_or(0)), {416});
  const std::optional<uint64_t> size = probe.size();
  if (size && !probe.is_encoded() && !probe.has_tail() && probe.response().failure.empty())
    probe.Ask(RangeOfTail(*size), {416});
  // An empty object has no range at all.
  if (!probe.size() || probe.is_encoded()) probe.Ask("", {});
  return std::move(probe).Finish();
}

}  // namespace lakesift::http
