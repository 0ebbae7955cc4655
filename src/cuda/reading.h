#pragma once

#include <deque>
#include <exception>
#include <optional>

#include "cuda/device_column.h"
#include "cuda/pass.h"

// Runs the steps. A few passes are under way at once, each with a host thread and a stream of its
// own, so that one's transfers overlap another's kernels and a third's planning.
namespace lakesift::cuda {

// A filter, payload or all-columns step. Between calls it has no threads and no pending work.
// Use from one thread at a time.
class Reading {
 public:
  // Unless `is_streamed`, the first call of Next reads everything.
  Reading(DeviceRead read, bool is_streamed);

  const Schema& schema() const { return *read_.step.output->schema; }

  // Nothing at the end. After the end or a failure, it repeats that.
  std::optional<BatchOnDevice> Next();

 private:
  void ReadMore();
  std::vector<BatchOnDevice> ReadPass(Run& run, size_t index) const;

  DeviceRead read_;
  bool is_streamed_;
  std::vector<std::vector<size_t>> passes_;
  std::vector<uint64_t> first_rows_;  // Of each pass, in the step's mask.
  size_t next_pass_ = 0;
  std::deque<BatchOnDevice> ready_;
  std::optional<MaskOnDevice> passed_;  // If anyone wants it.
  std::exception_ptr failure_;
};

// The step's row groups that their dictionaries do not rule out.
std::vector<size_t> PruneWithDictionaries(const DeviceRead& read);

}  // namespace lakesift::cuda
