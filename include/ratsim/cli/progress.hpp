#pragma once

// Says how far a long command has come: in one line on a terminal, or in a new line now and then in a file.
#include <fmt/format.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <chrono>
#include <concepts>
#include <functional>
#include <iostream>
#include <string>
#include <string_view>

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
    if (Clock::now() < due_) {
      return;
    }
    const Clock::duration elapsed = Clock::now() - start_;
    const std::string text = describe(std::chrono::duration<double>(elapsed).count());
    if (on_terminal_) {
      shown_ = true;
      std::cerr << erase << text << std::flush;
      due_ = Clock::now() + std::chrono::milliseconds(200);
    } else {
      std::cerr << "ratsim: " + text + "\n";
      due_ = Clock::now() + std::min<Clock::duration>(elapsed, std::chrono::minutes(5));
    }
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

  /// What reads a pipe expects only notes and errors there.
  [[nodiscard]] Clock::time_point first_due() const {
    if (on_terminal_) {
      return start_ + std::chrono::milliseconds(500);
    }
    struct stat status{};
    return fstat(STDERR_FILENO, &status) == 0 && S_ISREG(status.st_mode) ? start_ + std::chrono::seconds(5)
                                                                         : Clock::time_point::max();
  }

  bool on_terminal_ = isatty(STDERR_FILENO) != 0;
  bool shown_ = false;
  Clock::time_point start_ = Clock::now();
  Clock::time_point due_ = first_due();
};

[[nodiscard]] inline std::string time_left(double done, double seconds) {
  if (done <= 0) {
    return "starting";
  }
  const double left = seconds * (1 - done) / done;
  return left < 120 ? fmt::format("{:.0f}% simulated, about {:.0f} s left", 100 * done, left)
                    : fmt::format("{:.0f}% simulated, about {:.0f} min left", 100 * done, left / 60);
}

[[nodiscard]] inline std::function<void(const Progress&)> points_done_on(ProgressLine& line,
                                                                         std::string_view points = "points") {
  return [&line, points](const Progress& progress) {
    line.update([&](double seconds) {
      return fmt::format("{} of {} {} done; {}", progress.done, progress.total, points,
                         time_left(progress.fraction, seconds));
    });
  };
}

}  // namespace ratsim::cli
