#pragma once

// One line on a terminal that says how far a long command has come.
#include <fmt/format.h>
#include <unistd.h>

#include <chrono>
#include <concepts>
#include <functional>
#include <iostream>
#include <string>

#include "ratsim/study/progress.hpp"

namespace ratsim::cli {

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

[[nodiscard]] inline std::string time_left(double done, double seconds) {
  if (done <= 0) {
    return "starting";
  }
  const double left = seconds * (1 - done) / done;
  return left < 120 ? fmt::format("{:.0f}% simulated, about {:.0f} s left", 100 * done, left)
                    : fmt::format("{:.0f}% simulated, about {:.0f} min left", 100 * done, left / 60);
}

[[nodiscard]] inline std::function<void(const Progress&)> points_done_on(ProgressLine& line) {
  return [&line](const Progress& progress) {
    line.update([&](double seconds) {
      return fmt::format("{} of {} points done; {}", progress.done, progress.total,
                         time_left(progress.fraction, seconds));
    });
  };
}

}  // namespace ratsim::cli
