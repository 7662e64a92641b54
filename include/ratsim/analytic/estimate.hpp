#pragma once

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "ratsim/analytic/detail/closed_form.hpp"
#include "ratsim/analytic/estimate_result.hpp"
#include "ratsim/sim/settings.hpp"
#include "ratsim/sim/validate.hpp"
#include "ratsim/workload/alltoall.hpp"

namespace ratsim {
namespace detail {

inline void check_estimable(const Config& config) {
  validate(config);
  const auto refuse = [](std::string_view key, std::string_view what) {
    throw ConfigError(key, fmt::format("the estimate does not cover {}; simulate instead", what));
  };
  if (Clock(config.mmu.clock).time(config.gpu.start_skew) > 0_ps) {
    refuse("gpu.start_skew", "GPUs that start at different times");
  }
  std::vector<std::string> usual;
  const Config paper;
  for_each_setting(paper, [&](const SettingInfo& info, const auto& value) {
    usual.push_back(setting_text(info.key, value));
  });
  for_each_setting(config, [&, at = usual.begin()](const SettingInfo& info, const auto& value) mutable {
    if (setting_text(info.key, value) != *at++ && info.extension) {
      refuse(info.key, "mechanisms beyond the paper's");
    }
  });
  if (config.mmu.strict) {
    refuse("mmu.strict", "faults");
  }
  for (const auto& [key, policy] :
       {std::pair{"l1.policy", config.l1.policy}, std::pair{"l2.policy", config.l2.policy},
        std::pair{"pwc.policy", config.pwc.policy}}) {
    if (policy != "lru") {
      refuse(key, "policies other than lru");
    }
  }
}

[[nodiscard]] inline Picoseconds whole_picoseconds(Nanos time) {
  if (time.count() * 1e3 > static_cast<double>(max_ticks)) {
    throw InputError("the run would take longer than can be represented, 2^60 ps");
  }
  return Picoseconds(std::llround(time.count() * 1e3));
}

[[nodiscard]] inline Estimate estimate_exchange(const Exchange& exchange, const Config& config) {
  Estimate result;
  result.config = config;
  if (exchange.chunk == 0_B) {
    return result;
  }
  Bound ideal = untranslated(exchange, config);
  Bound real = ideal;
  if (exchange.remote_peers > 0) {
    const ClosedForm form(exchange, config);
    ideal = longest({ideal, form.ideal()});
    real = longest({ideal, form.translated()});
    result.translation_latency = whole_picoseconds(form.mean_latency());
    result.round_trip = whole_picoseconds(form.mean_round_trip());
  }
  const Nanos launch = nanos(Clock(config.mmu.clock).time(config.gpu.launch_latency));
  result.time = whole_picoseconds(launch + real.time);
  result.ideal_time = whole_picoseconds(launch + ideal.time);
  result.bottleneck = real.bottleneck;
  result.added_by = real.added_by;
  return result;
}

}  // namespace detail

/// What `run(alltoall(shape), config)` would give, in closed form. Throws ConfigError for a setting that
/// the form does not cover.
[[nodiscard]] inline Estimate estimate(const AllToAll& shape, const Config& config = {}) {
  const GpuId gpus = detail::checked_gpus(shape.gpus);
  detail::check_estimable(config);
  const GpuId per_node = std::min(gpus, config.pod.gpus_per_node);
  const GpuId smallest_node = gpus % per_node == 0 ? per_node : gpus % per_node;
  const Bytes alignment = detail::checked_alignment(shape);
  const TableLayout layout(config);
  layout.check(Npa{}, shape.size);
  const Bytes chunk = share_of(shape.size, gpus, 0);
  const Bytes stride = detail::round_up(chunk, alignment);
  Npa start;
  for (GpuId source = 0; source < gpus && share_of(shape.size, gpus, source) > 0_B; ++source) {
    layout.check(start, share_of(shape.size, gpus, source));
    start = start + detail::round_up(share_of(shape.size, gpus, source), alignment);
  }
  if (shape.size > Bytes(UINT64_MAX / gpus)) {
    throw InputError("the collective moves more than 2^64 bytes");
  }
  Estimate result = detail::estimate_exchange({.remote_peers = gpus - smallest_node,
                                               .node_peers = per_node - 1,
                                               .chunk = chunk,
                                               .uniform = start == Npa{} + stride * gpus,
                                               .stride = stride,
                                               .local_copy = chunk},
                                              config);
  result.gpus = gpus;
  result.bytes = shape.size * (gpus - 1);
  return result;
}

}  // namespace ratsim
