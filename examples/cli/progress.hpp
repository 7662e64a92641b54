// One line on a terminal that says how far a long command has come.
#pragma once

#include <unistd.h>

#include <chrono>
#include <concepts>
#include <iostream>
#include <string>

namespace cli {

class ProgressLine {
 public:
  ProgressLine() = default;
  ProgressLine(const ProgressLine&) = delete;
  ProgressLine& operator=(const ProgressLine&) = delete;
  ~ProgressLine() { clear(); }

  /// `describe` is given the seconds so far, and is called only when the line is due.
  template <std::invocable<double> Describe>
  void update(Describe&& describe) {
    if (!on_terminal_ || Clock::now() < due_) {
      return;
    }
    due_ = Clock::now() + std::chrono::milliseconds(200);
    shown_ = true;
    std::cerr << erase << describe(std::chrono::duration<double>(Clock::now() - start_).count())
              << std::flush;
  }

  void clear() {
    if (shown_) {
      std::cerr << erase << std::flush;
      shown_ = false;
    }
  }

 private:
  using Clock = std::chrono::steady_clock;
  static constexpr const char* erase = "\r\x1b[K";

  bool on_terminal_ = isatty(STDERR_FILENO) != 0;
  bool shown_ = false;
  Clock::time_point start_ = Clock::now();
  Clock::time_point due_ = start_ + std::chrono::milliseconds(500);
};

}  // namespace cli
