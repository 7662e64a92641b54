#pragma once

#include <cstdint>
#include <string>
#include <string_view>

#include "ratsim/analytic/estimate_result.hpp"
#include "ratsim/core/config.hpp"
#include "ratsim/core/linkage.hpp"
#include "ratsim/core/units.hpp"
#include "ratsim/sim/results.hpp"

// Results for people. The wording may change; scripts should read the JSON.
namespace ratsim {
namespace detail {

[[nodiscard]] RATSIM_INLINE std::string grouped(std::string number);

[[nodiscard]] RATSIM_INLINE std::string grouped(std::uint64_t count);

[[nodiscard]] RATSIM_INLINE std::string in_ns(double nanoseconds);

[[nodiscard]] RATSIM_INLINE std::string in_ns(Picoseconds time);

[[nodiscard]] RATSIM_INLINE std::string headline(const Times& times);

inline constexpr std::string_view why_negative =
    "A negative added time is no gain from translation: its delays changed which transfers meet at a port.";

/// Whether idle time or compute dilutes the slowdown.
[[nodiscard]] RATSIM_INLINE bool hides_cost(double ideal_time, double ideal_communication);

/// The lines on tokens a second, if the workload counts any.
[[nodiscard]] RATSIM_INLINE std::string token_lines(const RunResult& result);

/// The lines that name the bottleneck and the cause of the added time.
[[nodiscard]] RATSIM_INLINE std::string cause_lines(const RunResult& result);

/// Lines that keep the headline from misleading.
[[nodiscard]] RATSIM_INLINE std::string qualifications(const RunResult& result);

[[nodiscard]] RATSIM_INLINE std::string nothing_translated(GpuId gpus, const Config& config);

}  // namespace detail

[[nodiscard]] RATSIM_INLINE std::string summary(const RunResult& result);

[[nodiscard]] RATSIM_INLINE std::string summary(const Estimate& result);

/// The outcomes and latencies of a host's MMUs.
[[nodiscard]] RATSIM_INLINE std::string summary(const MmuStats& stats, const Config& config);

[[nodiscard]] RATSIM_INLINE std::string summary(const ReplayResult& result);

}  // namespace ratsim

#ifndef RATSIM_COMPILED
#include "ratsim/io/summary-inl.hpp"
#endif
