#pragma once

#include <algorithm>
#include <cmath>
#include <cstdint>
#include <utility>
#include <vector>

#include "ratsim/core/setup.hpp"
#include "ratsim/mmu/detail/mmu_parts.hpp"
#include "ratsim/mmu/entry_bits.hpp"
#include "ratsim/mmu/mmu_storage.hpp"
#include "ratsim/mmu/technology.hpp"
#include "ratsim/mmu/tlb.hpp"

namespace ratsim {

RATSIM_INLINE std::vector<StorageArray> storage_of(const Config& config, GpuId gpus, const MmuModel& model) {
  constexpr std::uint32_t header_bits = 128;
  Setup setup(config);
  const bool prefetches = static_cast<bool>(model.make_parts(setup).prefetcher);
  const EntryBits bits(config);
  const std::uint32_t stations = config.pod.stations;
  const std::uint32_t ports = detail::checked_ports(config);
  const std::uint64_t slots =
      config.fabric.credits ? *config.fabric.credits : std::uint64_t{config.fabric.tags} * (gpus - 1);

  setup.count_copies(std::max(1U, stations / config.l1.shared_by));
  setup.add_storage(
      {"l1_mshrs", config.l1.mshrs, bits.miss, EntryBits::to_number(config.l1.mshr_targets + 1)});
  // A request waits in its receive buffer, so an MSHR only points to it.
  setup.add_storage({.name = "l1_mshr_targets",
                     .entries = std::uint64_t{config.l1.mshrs} * config.l1.mshr_targets,
                     .data_bits = EntryBits::to_number(slots * ports * config.l1.shared_by)});
  setup.count_copies(stations);
  if (prefetches) {
    setup.add_storage({.name = "prefetch_queue", .entries = config.prefetch.queue, .data_bits = bits.miss});
  }
  setup.add_storage(
      {.name = "receive_buffers",
       .entries = slots,
       .data_bits = static_cast<std::uint32_t>(8 * config.fabric.request_size.count()) + header_bits,
       .copies = ports});
  setup.count_copies(1);
  if (!config.isolation.grants.empty()) {
    setup.add_storage({"grants", config.isolation.grants.size(),
                       1 + EntryBits::tenant + EntryBits::source + 2 * bits.npa, EntryBits::rights});
  }
  return setup.storage();
}

RATSIM_INLINE Config with_sized_latencies(Config config) {
  if (!std::exchange(config.cost.sized_latencies, false)) {
    return config;
  }
  const Technology technology(config);
  const Config usual;
  const auto scale = [&](Duration& latency, const TableSpec& spec, const TableSpec& usual_spec) {
    const double factor = technology.access_ns(tlb_storage(spec, config)) /
                          std::max(1e-6, technology.access_ns(tlb_storage(usual_spec, config)));
    const Picoseconds given =
        detail::checked_time(spec.name + ".latency", latency, detail::checked_clock(config));
    latency = Picoseconds(std::llround(std::min(1e15, factor * static_cast<double>(given.count()))));
  };
  scale(config.l1.latency, l1_spec(config), l1_spec(usual));
  scale(config.l2.latency, l2_spec(config), l2_spec(usual));
  if (config.l3.entries > 0) {
    scale(config.l3.latency, l3_spec(config), l2_spec(usual));
  }
  return config;
}

}  // namespace ratsim
