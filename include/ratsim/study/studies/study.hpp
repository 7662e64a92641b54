#pragma once

#include <cstdint>
#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "ratsim/core/config.hpp"
#include "ratsim/core/cores.hpp"
#include "ratsim/core/linkage.hpp"
#include "ratsim/core/units.hpp"
#include "ratsim/io/json.hpp"
#include "ratsim/mmu/model.hpp"
#include "ratsim/report/report.hpp"
#include "ratsim/report/text_table.hpp"
#include "ratsim/study/progress.hpp"
#include "ratsim/study/sweep_result.hpp"

// What all ready-made experiments take and give.
namespace ratsim {

struct StudyOptions {
  /// What the study's own variations start from.
  Config config = Config();
  /// Larger collectives are estimated, and marked so. Empty to simulate all.
  std::optional<Bytes> simulate_up_to = 256_MiB;
  std::uint32_t threads = all_cores();
  /// Is called from the calling thread. It may throw to abandon the study.
  std::function<void(const Progress&)> on_progress{};
  /// Files of recorded traffic, for the studies that take them.
  std::vector<std::string> inputs{};
  /// The largest pod of `scale_study`.
  GpuId most_gpus = max_gpus;
  MmuModel mmu = stock_mmu();
};

struct StudyResult {
  Report report;
  /// The conclusions in brief.
  TextTable findings{};
  /// What its cells mean, if the columns do not say.
  std::string caption{};
  /// Every run behind them.
  std::vector<PointResult> points{};
  /// Why points are missing.
  std::vector<std::string> notes{};
};

[[nodiscard]] RATSIM_INLINE Json to_json(const StudyResult& result);

[[nodiscard]] RATSIM_INLINE std::string summary(const StudyResult& result);

}  // namespace ratsim

#ifndef RATSIM_COMPILED
#include "ratsim/study/studies/study-inl.hpp"
#endif
