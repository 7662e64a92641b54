#pragma once

#include <filesystem>
#include <istream>
#include <string>
#include <vector>

#include "ratsim/core/linkage.hpp"
#include "ratsim/io/json.hpp"
#include "ratsim/mmu/model.hpp"
#include "ratsim/study/sweep_plan.hpp"
#include "ratsim/study/sweep_result.hpp"

// Sweeps and their results as JSON.
namespace ratsim {

inline constexpr int sweep_schema_version = 1;

namespace detail {

[[nodiscard]] RATSIM_INLINE Experiment read_experiment(const Json& json,
                                                       const std::vector<PartSetting>& parts = {});

[[nodiscard]] RATSIM_INLINE Sweep sweep_from_json(const Json& json,
                                                  const std::vector<PartSetting>& parts = {});

}  // namespace detail

[[nodiscard]] RATSIM_INLINE Json to_json(const Sweep& sweep);

[[nodiscard]] RATSIM_INLINE Json to_json(const PointResult& point);

[[nodiscard]] RATSIM_INLINE Json to_json(const SweepResult& result);

/// `name` stands for the stream in messages.
[[nodiscard]] RATSIM_INLINE Sweep read_sweep(std::istream& stream, const std::string& name,
                                             const MmuModel& mmu = stock_mmu());

[[nodiscard]] RATSIM_INLINE Sweep read_sweep(const std::filesystem::path& path,
                                             const MmuModel& mmu = stock_mmu());

}  // namespace ratsim

#ifndef RATSIM_COMPILED
#include "ratsim/study/sweep_json-inl.hpp"
#endif
