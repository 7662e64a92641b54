#pragma once

#include <fmt/format.h>

#include <algorithm>
#include <cstddef>
#include <string>

#include "ratsim/core/config.hpp"
#include "ratsim/workload/chakra.hpp"
#include "ratsim/workload/chakra/lowering.hpp"
#include "ratsim/workload/chakra/notes.hpp"
#include "ratsim/workload/chakra/options.hpp"
#include "ratsim/workload/chakra/trace.hpp"
#include "ratsim/workload/imported.hpp"

namespace ratsim::chakra {
namespace detail {

[[nodiscard]] inline GpuId gpus_of(const Trace& trace, const Options& options) {
  const std::size_t ranks = trace.ranks.size();
  if (options.mirror && ranks > 1) {
    throw InputError(fmt::format("only a trace of one rank can be mirrored, and this has {}", ranks));
  }
  if (!options.mirror && ranks == 1) {
    throw InputError("missing ranks: the trace has only one; add the other files, or mirror it (--mirror N)");
  }
  if (const GpuId needed = options.dimensions.empty() ? 0 : options.dimensions.back().gpus;
      !options.mirror && ranks < needed) {
    throw InputError(fmt::format("missing ranks: the network has {} GPUs, and ranks {} to {} have no file",
                                 needed, ranks, needed - 1));
  }
  return ratsim::detail::checked_gpus(options.mirror.value_or(static_cast<GpuId>(ranks)));
}

/// The bulk of the steps, which grows with the square of a group's size.
[[nodiscard]] inline double transfers_in(const Matches& matches) {
  double transfers = 0;
  for (const CollectiveCall& call : matches.collectives) {
    for (const auto& axis : matches.grids[call.group].axes()) {
      const bool linear = !call.kind || (call.kind == CollectiveKind::broadcast && !axis.ring);
      transfers += static_cast<double>(call.members.size()) * (linear ? 1 : axis.ranks - 1) *
                   (call.kind == CollectiveKind::all_reduce ? 2 : 1);
    }
  }
  return transfers;
}

}  // namespace detail

RATSIM_INLINE Imported to_workload(const Trace& trace, const Options& options, const Config& config) {
  if (trace.ranks.empty()) {
    throw InputError("missing ranks: the trace has none");
  }
  if (options.operations_per_second == 0 || options.element_size == 0_B || config.mmu.page_size == 0_B ||
      std::ranges::count(options.dimensions, GpuId{0}, &Tier::gpus) > 0) {
    throw InputError("the rate of compute and the sizes of an element, a page and a tier must be above zero");
  }
  const std::string& file = trace.ranks.front().file;
  const detail::PodGraph graph(trace, blaming(file, [&] { return detail::gpus_of(trace, options); }));
  const detail::Matches matches = detail::Matcher(graph, trace.groups, options, config).run();
  blaming(file, [&] { ratsim::detail::check_step_count(detail::transfers_in(matches)); });
  return {.workload = detail::Lowering(graph, matches, options, config).run(),
          .notes = detail::notes_on(trace, graph, matches, options)};
}

}  // namespace ratsim::chakra
