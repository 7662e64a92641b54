#pragma once

#include <optional>

#include "ratsim/core/config.hpp"
#include "ratsim/core/linkage.hpp"
#include "ratsim/core/units.hpp"
#include "ratsim/fabric/detail/topology.hpp"
#include "ratsim/workload/workload.hpp"

namespace ratsim {
namespace detail {

/// The part of a step whose data a Link MMU translates, if it has one.
[[nodiscard]] RATSIM_INLINE std::optional<Transfer> translated_part(const Transfer* transfer,
                                                                    const Topology& topology);

[[nodiscard]] RATSIM_INLINE Picoseconds pretranslation_lead(const Config& config);

}  // namespace detail

/// The workload as `run` launches it when `pretranslate.lead` is set: its own steps that much later, and then
/// the translate-only requests that go ahead of them.
[[nodiscard]] RATSIM_INLINE Workload with_pretranslation(const Workload& workload, const Config& config);

}  // namespace ratsim

#ifndef RATSIM_COMPILED
#include "ratsim/workload/pretranslate-inl.hpp"
#endif
