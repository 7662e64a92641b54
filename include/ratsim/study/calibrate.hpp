#pragma once

#include <cstdint>
#include <functional>
#include <string>
#include <vector>

#include "ratsim/core/config.hpp"
#include "ratsim/core/cores.hpp"
#include "ratsim/core/linkage.hpp"
#include "ratsim/io/json.hpp"
#include "ratsim/io/nccl_times_reader.hpp"
#include "ratsim/mmu/model.hpp"
#include "ratsim/study/progress.hpp"

namespace ratsim {

struct CalibrateOptions {
  std::uint32_t threads = all_cores();
  /// Is called from the calling thread. It may throw to abandon the fit.
  std::function<void(const Progress&)> on_progress{};
  MmuModel mmu = stock_mmu();
};

struct CalibratedPoint {
  TimedCollective measured{};
  Picoseconds simulated{};
  /// Otherwise it was left out, to check the fit.
  bool fitted = false;

  [[nodiscard]] double error() const { return detail::ratio(simulated.count(), measured.time.count()) - 1; }
};

struct Calibration {
  Config config = Config();
  /// The settings that the times settle. The others are as they were.
  std::vector<std::string> fitted_keys{};
  std::vector<CalibratedPoint> points{};
};

/// Fits the `nccl` latencies and bandwidths to every second size, starting from `config`, whose fabric stays.
[[nodiscard]] RATSIM_INLINE Calibration calibrate(const std::vector<TimedCollective>& times,
                                                  const Config& config, const CalibrateOptions& options = {});

[[nodiscard]] RATSIM_INLINE Json to_json(const Calibration& result);
[[nodiscard]] RATSIM_INLINE std::string summary(const Calibration& result);

namespace detail {

/// Which of `times` a fit uses: every second size of each collective and count of GPUs, from the smallest.
[[nodiscard]] RATSIM_INLINE std::vector<bool> chosen_for_fit(const std::vector<TimedCollective>& times);

}  // namespace detail
}  // namespace ratsim

#ifndef RATSIM_COMPILED
#include "ratsim/study/calibrate-inl.hpp"
#endif
