#include "format/parquet/dictionary_page.h"

#include "base/fail.h"
#include "format/parquet/convert.h"
#include "format/parquet/encoding/value_decoder.h"

namespace lakesift::parquet {

DictionaryPage::DictionaryPage(StoredPage page, const ChunkTraits& chunk)
    : page_(std::move(page)), chunk_(chunk) {
  const Encoding encoding = page_.header.encoding;
  if (encoding != Encoding::kPlain && encoding != Encoding::kPlainDictionary) {
    Fail(ErrorKind::kUnsupported, "the encoding {} is not supported for a dictionary",
         NameOf(encoding));
  }
  if (size() / 8 > page_.header.decoded_size)
    FailBadData("a dictionary of {} bytes claims {} entries", page_.header.decoded_size, size());
}

const std::shared_ptr<const Column>& DictionaryPage::Entries(size_t count) {
  if (count > size())
    FailBadData("a page uses entry {} of a dictionary that has {}", count - 1, size());
  if (entries_ && entries_->length >= count) return entries_;
  if (entries_) count = size();

  page_.Verify(chunk_);
  PageBody body(page_.body, chunk_.codec, page_.header.decoded_size, chunk_.counters);
  body.Expect(LikelyEnd(body.size(), count, size()));
  DenseValues stored = StoredValues(chunk_.leaf);
  MakePlainDecoder(chunk_.leaf, {body, 0, size()})->Read(Selection({0, count}), stored);
  entries_ = std::make_shared<const Column>(
      ToArrowValues(std::move(stored), chunk_.leaf).Finish(chunk_.leaf.type, nullptr));
  // With all entries decoded, the stored bytes are of no more use.
  if (count == size()) page_.body = {};
  return entries_;
}

}  // namespace lakesift::parquet
