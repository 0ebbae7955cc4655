#include "cli/console.h"

#include <fmt/core.h>
#include <sys/ioctl.h>
#include <unistd.h>

#include <atomic>
#include <cerrno>

#include "base/terminal_text.h"
#include "base/text.h"
#include "io/input_file.h"
#include "io/output_file.h"

namespace lakesift::cli {
namespace {

constexpr std::chrono::seconds kProgressDelay(1);
constexpr std::string_view kClearLine = "\r\x1B[K";

std::atomic<int> pending_signal = 0;

}  // namespace

Console::Console()
    : output_is_terminal_(isatty(STDOUT_FILENO) != 0),
      errors_are_terminal_(isatty(STDERR_FILENO) != 0),
      quiet_since_(std::chrono::steady_clock::now()) {}

size_t Console::width() const {
  winsize size{};
  return output_is_terminal_ && ioctl(STDOUT_FILENO, TIOCGWINSZ, &size) == 0 ? size.ws_col : 0;
}

void Console::Print(std::string_view text) {
  if (output_is_terminal_) {
    HideProgress();
    quiet_since_ = std::chrono::steady_clock::now();
  }
  const int error = output_is_terminal_ ? WriteAll(STDOUT_FILENO, PrintableLines(text))
                                        : WriteAll(STDOUT_FILENO, text);
  if (error == EPIPE) throw OutputClosed();
  if (error != 0) FailSystem("cannot write the output", error);
}

void Console::Complain(std::string_view message) {
  HideProgress();
  WriteAll(STDERR_FILENO, fmt::format("lakesift: {}\n", PrintableLines(message)));
}

void Console::ShowProgress(const Progress& progress) {
  if (!errors_are_terminal_ || std::chrono::steady_clock::now() - quiet_since_ < kProgressDelay)
    return;
  WriteAll(
      STDERR_FILENO,
      fmt::format("{}{:3.0f}%  {} read, {}", kClearLine, 100 * progress.fraction,
                  FormatBytes(progress.metrics.bytes_read), Plural(progress.metrics.rows, "row")));
  progress_shown_ = true;
}

void Console::HideProgress() {
  if (std::exchange(progress_shown_, false)) WriteAll(STDERR_FILENO, kClearLine);
}

DeferredSignals::DeferredSignals() {
  struct sigaction note {};
  note.sa_handler = [](int signal) { pending_signal = signal; };
  for (size_t i = 0; i < std::size(kSignals); ++i) {
    sigaction(kSignals[i], nullptr, &previous_[i]);
    if (previous_[i].sa_handler != SIG_IGN) sigaction(kSignals[i], &note, nullptr);
  }
}

DeferredSignals::~DeferredSignals() {
  for (size_t i = 0; i < std::size(kSignals); ++i) sigaction(kSignals[i], &previous_[i], nullptr);
  if (const int signal = pending_signal.exchange(0)) std::ignore = raise(signal);
}

bool DeferredSignals::pending() { return pending_signal != 0; }

}  // namespace lakesift::cli
