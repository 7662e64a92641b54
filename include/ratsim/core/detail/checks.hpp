#pragma once

#include <fmt/format.h>

#include <cstdint>
#include <optional>
#include <string_view>

#include "ratsim/core/address.hpp"
#include "ratsim/core/clock.hpp"
#include "ratsim/core/config.hpp"
#include "ratsim/core/error.hpp"
#include "ratsim/core/linkage.hpp"
#include "ratsim/core/ratio.hpp"
#include "ratsim/core/units.hpp"

// Each function throws an error that names the setting or value, unless it is usable.
namespace ratsim::detail {

inline constexpr std::uint32_t max_count = 1U << 24U;

inline constexpr std::uint32_t max_stations = 256;

RATSIM_INLINE std::uint32_t checked_count(std::string_view key, std::uint32_t count,
                                          std::uint32_t most = max_count);

RATSIM_INLINE std::uint32_t checked_stations(const Config& config);

RATSIM_INLINE std::uint32_t checked_ports(const Config& config);

RATSIM_INLINE Ratio checked_ratio(std::string_view key, Ratio ratio, Ratio least, Ratio most);

RATSIM_INLINE Clock checked_clock(const Config& config);

RATSIM_INLINE Picoseconds checked_time(std::string_view key, const Duration& duration, const Clock& clock);

RATSIM_INLINE Cycles checked_cycles(std::string_view key, const Duration& duration, const Clock& clock);

RATSIM_INLINE Cycles checked_nonzero_cycles(std::string_view key, const Duration& duration,
                                            const Clock& clock);

RATSIM_INLINE BitsPerSecond checked_rate(std::string_view key, BitsPerSecond rate);

RATSIM_INLINE std::optional<BitsPerSecond> checked_rate(std::string_view key,
                                                        std::optional<BitsPerSecond> rate);

RATSIM_INLINE GpuId checked_gpus(GpuId gpus);

/// Refuses, before anything is allocated, tables that would take more than about 8 GiB.
RATSIM_INLINE const Config& checked_table_total(const Config& config, GpuId mmus);

inline void check_gpu(GpuId gpu, GpuId gpus) {
  if (gpu >= gpus) {
    throw InputError(fmt::format("GPU {} does not exist in a pod of {}", gpu, gpus));
  }
}

inline void check_time(Picoseconds time) {
  if (time < Picoseconds{} || time > Picoseconds(max_ticks)) {
    throw InputError(
        fmt::format("a time of {} ps is outside what can be simulated, 0 to 2^60 ps", time.count()));
  }
}

inline void check_npa_range(Npa npa, Bytes bytes) {
  if (!fits(npa.value(), bytes, max_npa_bits)) {
    throw InputError(fmt::format("{} bytes at NPA {:#x} reach beyond the {} bits of an NPA", bytes.count(),
                                 npa.value(), max_npa_bits));
  }
}

/// For a host that has no workload. `reason` ends the message.
RATSIM_INLINE void refuse_launch_settings(const Config& config, std::string_view reason);

}  // namespace ratsim::detail

#ifndef RATSIM_COMPILED
#include "ratsim/core/detail/checks-inl.hpp"
#endif
