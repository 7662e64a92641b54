#pragma once

#include <concepts>
#include <cstdint>
#include <ranges>

#include "ratsim/mmu/link_mmu.hpp"
#include "ratsim/sim/replayer.hpp"

namespace ratsim {

template <class Range>
concept ArrivalRange =
    std::ranges::input_range<Range> && (std::same_as<std::ranges::range_value_t<Range>, Arrival> ||
                                        std::same_as<std::ranges::range_value_t<Range>, Request>);

/// Streams requests or arrivals through Link MMUs alone, one for each destination. A destination's
/// requests come in order of arrival; those that are not `timed` arrive as its MMU accepts them, one after
/// the other. The observer sees every completion, in no fixed order. See `Replayer` for `threads`.
template <MmuPolicy Policy = DefaultPolicy, ArrivalRange Range, RequestObserver Observer = NoObserver>
[[nodiscard]] ReplayResult replay(Range&& arrivals, const Config& config = {}, Observer observer = {},
                                  std::uint32_t threads = 1) {
  Replayer replayer(mmu_model<Policy>(), config, observe_each(observer), threads);
  for (const auto& arrival : arrivals) {
    replayer.add(arrival);
  }
  return replayer.finish();
}

}  // namespace ratsim
