#pragma once

#include <algorithm>
#include <cstddef>
#include <span>
#include <vector>

#include "ratsim/analytic/detail/phase.hpp"
#include "ratsim/analytic/detail/schedule.hpp"

namespace ratsim::detail::analytic {

/// What `receiver` gets when each GPU of its group writes a chunk to every other.
[[nodiscard]] inline std::vector<Source> sources_at(GpuId receiver, const Group& group,
                                                    const ReceiveBuffer& buffer, const Placement& placement) {
  Group sorted = group;
  std::ranges::sort(sorted);
  const std::span<const GpuId> pod = placement.neighbours(sorted, receiver, Locality::pod);
  const auto own = std::ranges::lower_bound(pod, receiver);
  std::vector<Source> sources;
  for (GpuId rank = 0; rank < group.size(); ++rank) {
    const Locality where = placement.between(group[rank], receiver);
    if (where == Locality::leaf || where == Locality::pod) {
      // A source's turn begins at the first GPU beyond its node.
      const std::span<const GpuId> node = placement.neighbours(pod, group[rank], Locality::node);
      const std::ptrdiff_t place = (own - pod.begin()) - (node.data() + node.size() - pod.data());
      sources.push_back({buffer.chunk_start(rank), share_of(buffer.size, buffer.ranks, rank),
                         static_cast<GpuId>(place < 0 ? place + std::ssize(pod) : place),
                         where == Locality::pod});
    }
  }
  return sources;
}

/// Adds a phase in which all pairs of a group exchange chunks at once. `fanouts` are by GPU.
inline void add_all_pairs(Schedule& schedule, const Phase& phase, const Group& group,
                          std::span<const Fanout> fanouts, const Config& config) {
  const Placement placement(config);
  const ReceiveBuffer& buffer = phase.buffer;
  Group sorted = group;
  std::ranges::sort(sorted);
  Bound slowest{phase.copies_own ? copy_time(buffer.largest_chunk(), config) : Nanos{},
                Resource::copy_engine};
  Nanos ideal = slowest.time;
  std::vector<Fanout> seen;
  for (const GpuId gpu : sorted) {
    if (std::ranges::find(seen, fanouts[gpu]) != seen.end()) {
      continue;
    }
    seen.push_back(fanouts[gpu]);
    // Of the GPUs that are placed alike, the last of the first node hears from its sources latest.
    const GpuId receiver = placement.neighbours(sorted, gpu, Locality::node).back();
    const Round round(
        {.fanout = fanouts[gpu],
         .chunk = buffer.largest_chunk(),
         .stride = buffer.stride(),
         .uniform = buffer.uniform(config.fabric.request_size),
         .sources = sources_at(fanouts[receiver] == fanouts[gpu] ? receiver : gpu, group, buffer, placement),
         .warmth = {.levels = phase.earlier
                                  ? phase.earlier->levels_shared_with(buffer.start, TableLayout(config))
                                  : 0}},
        config);
    slowest = longest({slowest, round.translated.complete});
    ideal = std::max(ideal, round.ideal.complete.time);
    schedule.count(round, static_cast<double>(std::ranges::count(
                              group, fanouts[gpu], [&](GpuId other) { return fanouts[other]; })));
  }
  schedule.add(slowest, ideal);
  if (phase.reduces) {
    schedule.pass({nanos(Clock(config.mmu.clock).time(config.gpu.step_latency)), Resource::latency});
    schedule.pass({copy_time(buffer.largest_chunk() * (buffer.ranks - 1), config), Resource::copy_engine});
  }
}

/// Adds a broadcast, as seen by the last receiver in the root's turn.
inline void add_broadcast(Schedule& schedule, const ReceiveBuffer& buffer, const Fanout& root,
                          const Config& config) {
  Exchange exchange{.fanout = root,
                    .chunk = buffer.size,
                    .stride = round_up(buffer.size, config.mmu.page_size),
                    .uniform = buffer.uniform(config.fabric.request_size)};
  if (root.translated() > 0) {
    exchange.sources = {{buffer.start, buffer.size, root.translated() - 1, root.peers[Locality::pod] > 0}};
  }
  const Round round(exchange, config);
  schedule.add(round.translated.complete, round.ideal.complete.time);
  schedule.count(round, root.translated());
}

}  // namespace ratsim::detail::analytic
