#pragma once

// Libraries destroy their statics when the process exits, under any thread that still uses them.
namespace lakesift {

// While it lives, StopWorkForExit waits for this thread.
class WorkInProgress {
 public:
  WorkInProgress();
  WorkInProgress(const WorkInProgress&) = delete;
  WorkInProgress& operator=(const WorkInProgress&) = delete;
  ~WorkInProgress();
};

// Whether long work should give up.
bool IsExiting();

// For a runtime that exits without joining its threads: cancels every run for good, and waits a
// few seconds at most for the work in progress.
void StopWorkForExit();

}  // namespace lakesift
