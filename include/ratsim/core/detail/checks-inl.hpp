#pragma once

#include <fmt/format.h>

#include <algorithm>
#include <cstdint>
#include <numeric>
#include <optional>
#include <string_view>
#include <utility>
#include <variant>

#include "ratsim/core/clock.hpp"
#include "ratsim/core/config.hpp"
#include "ratsim/core/detail/checks.hpp"
#include "ratsim/core/error.hpp"

namespace ratsim::detail {

RATSIM_INLINE std::uint32_t checked_count(std::string_view key, std::uint32_t count, std::uint32_t most) {
  if (count == 0 || count > most) {
    throw ConfigError(key, fmt::format("must be from 1 to {}, not {}", most, count));
  }
  return count;
}

RATSIM_INLINE std::uint32_t checked_stations(const Config& config) {
  return checked_count("pod.stations", config.pod.stations, max_stations);
}

RATSIM_INLINE std::uint32_t checked_ports(const Config& config) {
  const std::uint32_t ports = checked_count("pod.station_ports", config.pod.station_ports, 4);
  if (ports * checked_stations(config) > max_stations) {
    throw ConfigError("pod.station_ports",
                      fmt::format("{} ports at each of {} stations make more than {} planes", ports,
                                  config.pod.stations, max_stations));
  }
  return ports;
}

RATSIM_INLINE Ratio checked_ratio(std::string_view key, Ratio ratio, Ratio least, Ratio most) {
  if (ratio < least || ratio > most) {
    throw ConfigError(key, fmt::format("must be from {:g} to {:g}", least.value(), most.value()));
  }
  return ratio;
}

RATSIM_INLINE Clock checked_clock(const Config& config) {
  if (config.mmu.clock < 1_MHz || config.mmu.clock > 1000_GHz) {
    throw ConfigError("mmu.clock", "must be from 1MHz to 1000GHz");
  }
  return Clock(config.mmu.clock);
}

RATSIM_INLINE Picoseconds checked_time(std::string_view key, const Duration& duration, const Clock& clock) {
  const std::int64_t count = std::visit([](auto given) { return given.count(); }, duration);
  if (count < 0 || count > (1000_ms).count() || clock.time(duration) > 1000_ms) {
    throw ConfigError(key, "must be from zero to one second");
  }
  return clock.time(duration);
}

RATSIM_INLINE Cycles checked_cycles(std::string_view key, const Duration& duration, const Clock& clock) {
  checked_time(key, duration, clock);
  return clock.cycles(duration);
}

RATSIM_INLINE Cycles checked_nonzero_cycles(std::string_view key, const Duration& duration,
                                            const Clock& clock) {
  const Cycles cycles = checked_cycles(key, duration, clock);
  if (cycles == Cycles{}) {
    throw ConfigError(key, "must be at least one cycle");
  }
  return cycles;
}

RATSIM_INLINE BitsPerSecond checked_rate(std::string_view key, BitsPerSecond rate) {
  if (rate < BitsPerSecond(1'000'000)) {
    throw ConfigError(key, "must be at least 1Mb/s");
  }
  return rate;
}

RATSIM_INLINE std::optional<BitsPerSecond> checked_rate(std::string_view key,
                                                        std::optional<BitsPerSecond> rate) {
  return rate ? std::optional(checked_rate(key, *rate)) : unlimited;
}

RATSIM_INLINE GpuId checked_gpus(GpuId gpus) {
  if (gpus < 2 || gpus > max_gpus) {
    throw InputError(fmt::format("a pod has from 2 to {} GPUs, not {}", max_gpus, gpus));
  }
  return gpus;
}

RATSIM_INLINE const Config& checked_table_total(const Config& config, GpuId mmus) {
  constexpr std::uint64_t most = std::uint64_t{1} << 27U;
  const std::uint64_t l1 =
      std::uint64_t{checked_stations(config) / checked_count("l1.shared_by", config.l1.shared_by)} *
      config.l1.entries;
  const std::uint64_t pwc =
      std::accumulate(config.pwc.entries.begin(), config.pwc.entries.end(), std::uint64_t{0});
  if (const std::uint64_t total = mmus * (l1 + config.l2.entries + config.l3.entries + pwc); total > most) {
    using Size = std::pair<std::uint64_t, std::string_view>;
    throw ConfigError(std::max({Size(l1, "l1.entries"), Size(config.l2.entries, "l2.entries"),
                                Size(config.l3.entries, "l3.entries"), Size(pwc, "pwc.entries")})
                          .second,
                      fmt::format("the tables of {} MMU(s) would have {} entries in all; the limit is {}",
                                  mmus, total, most));
  }
  return config;  // NOLINT(bugprone-return-const-ref-from-parameter): for use within one expression
}

RATSIM_INLINE void refuse_launch_settings(const Config& config, std::string_view reason) {
  for (const auto& [key, given] : {std::pair{"pretranslate.lead", config.pretranslate.lead.has_value()},
                                   {"prefetch.guide", config.prefetch.guide != GuideSource::none},
                                   {"shootdown.at_launch", config.shootdown.at_launch}}) {
    if (given) {
      throw ConfigError(key, fmt::format("acts at a workload's launch, {}", reason));
    }
  }
}

}  // namespace ratsim::detail
