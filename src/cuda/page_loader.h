#pragma once

#include <string>
#include <vector>

#include "cuda/pass.h"
#include "format/parquet/page_list.h"

namespace lakesift::cuda {

// A page on its way to the device.
struct DevicePage {
  parquet::ListedPage listed;
  const parquet::LeafReader* chunk = nullptr;
  const std::string* chunk_place = nullptr;

  // Set by LoadPages. The bytes last as long as the pass.
  bool is_loaded = false;
  uint32_t place = 0;
  ByteSpan levels{};  // The definition levels of version 2.
  ByteSpan body{};    // Decompressed.

  const parquet::PageHeader& header() const { return listed.header.value(); }
  std::string Place() const;
};

// Brings those of `pages` that are not loaded to the device and decompresses them: in one launch,
// or else on the host's threads. They must have their headers, and stay where they are.
void LoadPages(Pass& pass, std::vector<DevicePage*> pages);

}  // namespace lakesift::cuda
