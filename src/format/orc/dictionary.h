#pragma once

#include "format/orc/stream.h"
#include "format/orc/stripe.h"

namespace lakesift::orc {

// The dictionary of a string column in one stripe, decoded when first needed.
class Dictionary {
 public:
  // `stripe` and `type` must outlive this.
  Dictionary(const Stripe& stripe, size_t column, const DataType& type);

  uint64_t size() const { return encoding_.dictionary_size; }
  uint64_t stored_size() const { return lengths_.stored_size() + text_.stored_size(); }

  Resumable<> Load();
  // Requires Load().
  const std::shared_ptr<const Column>& Entries();
  void Release();

 private:
  Column Decode();

  StripeCache& shared_;
  size_t column_;
  const DataType& type_;
  ColumnEncoding encoding_;
  Stream lengths_;
  Stream text_;
  std::shared_ptr<StripeCache::Slot> slot_;
  std::shared_ptr<const Column> entries_;
};

}  // namespace lakesift::orc
