// The timer and the output that every program of the comparison shares.
#pragma once

#include <chrono>
#include <cstdint>
#include <ctime>
#include <fstream>
#include <iomanip>
#include <iostream>
#include <string>

namespace peer {

inline constexpr int usage_exit_code = 2;

// Every field but the time is over translated requests, so it leaves out same-node traffic.
struct Result {
  std::uint64_t requests = 0;
  std::uint64_t time_ps = 0;
  std::uint64_t walks = 0;
  std::uint64_t l1_hit = 0;
  std::uint64_t l1_merge = 0;
  std::uint64_t l2_hit = 0;
  std::uint64_t l2_merge = 0;
  std::uint64_t walk = 0;
  std::uint64_t translation_cycles = 0;
  std::uint64_t round_trip_ps = 0;
};

class CpuTimer {
 public:
  [[nodiscard]] double seconds() const {
    return static_cast<double>(std::clock() - start_) / static_cast<double>(CLOCKS_PER_SEC);
  }

 private:
  std::clock_t start_ = std::clock();
};

/// By the processor's time and by the wall clock.
class Timer : public CpuTimer {
 public:
  [[nodiscard]] double wall_seconds() const {
    return std::chrono::duration<double>(std::chrono::steady_clock::now() - start_).count();
  }

 private:
  std::chrono::steady_clock::time_point start_ = std::chrono::steady_clock::now();
};

// Linux's own count, as getrusage starts from the size of the parent process. Zero elsewhere.
inline std::uint64_t peak_kib() {
  std::ifstream status("/proc/self/status");
  std::uint64_t kib = 0;
  for (std::string word; status >> word;) {
    if (word == "VmHWM:") {
      status >> kib;
    }
  }
  return kib;
}

inline void print_result(const Result& result, const Timer& timer) {
  const double cpu_seconds = timer.seconds();
  const double wall_seconds = timer.wall_seconds();
  std::cout << R"({"requests":)" << result.requests << R"(,"time_ps":)" << result.time_ps << R"(,"walks":)"
            << result.walks << R"(,"l1_hit":)" << result.l1_hit << R"(,"l1_merge":)" << result.l1_merge
            << R"(,"l2_hit":)" << result.l2_hit << R"(,"l2_merge":)" << result.l2_merge << R"(,"walk":)"
            << result.walk << R"(,"translation_cycles":)" << result.translation_cycles
            << R"(,"round_trip_ps":)" << result.round_trip_ps << R"(,"peak_kib":)" << peak_kib()
            << R"(,"cpu_seconds":)" << std::fixed << std::setprecision(6) << cpu_seconds
            << R"(,"wall_seconds":)" << wall_seconds << "}\n";
}

}  // namespace peer
