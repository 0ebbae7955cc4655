#pragma once

#include <chrono>
#include <csignal>
#include <string_view>

#include "lakesift/options.h"

namespace lakesift::cli {

// Thrown when whoever reads standard output has stopped.
struct OutputClosed {};

// Standard output and standard error. Nothing that it shows on a terminal can control it.
class Console {
 public:
  Console();
  Console(const Console&) = delete;
  Console& operator=(const Console&) = delete;
  ~Console() { HideProgress(); }

  bool is_terminal() const { return output_is_terminal_; }
  // In cells; 0 if output is not a terminal.
  size_t width() const;

  void Print(std::string_view text);
  // A line on standard error, led by the program's name.
  void Complain(std::string_view message);

  // Shows a line on standard error, if that is a terminal and nothing has been shown for a while.
  void ShowProgress(const Progress& progress);

 private:
  void HideProgress();

  bool output_is_terminal_;
  bool errors_are_terminal_;
  bool progress_shown_ = false;
  std::chrono::steady_clock::time_point quiet_since_;
};

// While it lives, SIGINT, SIGTERM and SIGHUP only make a note, so that a half-written file can be
// removed. Its destructor then lets the signal take its usual course.
class DeferredSignals {
 public:
  DeferredSignals();
  DeferredSignals(const DeferredSignals&) = delete;
  DeferredSignals& operator=(const DeferredSignals&) = delete;
  ~DeferredSignals();

  static bool pending();

 private:
  static constexpr int kSignals[] = {SIGINT, SIGTERM, SIGHUP};

  struct sigaction previous_[std::size(kSignals)] = {};
};

}  // namespace lakesift::cli
