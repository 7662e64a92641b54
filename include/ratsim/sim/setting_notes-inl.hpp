#pragma once

#include <fmt/format.h>

#include <algorithm>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "ratsim/core/settings.hpp"
#include "ratsim/fabric/credits.hpp"
#include "ratsim/sim/setting_notes.hpp"

namespace ratsim {
namespace detail {

/// Settings that only tune something, and whether that is on.
struct Tuning {
  /// Apart by spaces.
  std::string_view keys;
  bool on;
  std::string_view needs;
};

[[nodiscard]] inline std::vector<Tuning> tunings(const Config& c) {
  const bool prefetches = c.prefetch.policy != "none" || c.prefetch.guide != GuideSource::none;
  const bool host = c.multipath.balance || c.multipath.host_share != Ratio();
  const bool network = c.multipath.balance || c.multipath.network_share != Ratio();
  const bool own_buffers = c.mmu.map.empty() && !c.mmu.strict;
  const Bytes fragment = own_buffers ? c.mmu.fragment_size.value_or(Bytes(UINT64_MAX)) : Bytes(UINT64_MAX);
  const bool reach = c.mmu.coalesce > 1 || c.range.entries > 0 || !c.mmu.large_pages.empty();
  return {{"prefetch.level prefetch.ahead prefetch.queue prefetch.rows", prefetches,
           "prefetch.policy or prefetch.guide"},
          {"pretranslate.pages", c.pretranslate.lead.has_value(), "pretranslate.lead"},
          {"speculation.region speculation.window speculation.penalty", c.speculation.entries > 0,
           "speculation.entries"},
          {"l3.ways l3.latency l3.policy l3.index", c.l3.entries > 0, "l3.entries"},
          {"forward.threshold forward.round_trip forward.held forward.false_positives", c.forward.walkers > 0,
           "forward.walkers"},
          {"forward.false_positives", c.forward.walkers == 0 || c.forward.held < Ratio(1),
           "forward.held below 1"},
          {"walker.buckets", c.walker.table == "hashed", "walker.table=hashed"},
          {"pwc.entries pwc.ways pwc.latency pwc.policy pwc.index", c.walker.table == "radix",
           "walker.table=radix"},
          {"isolation.check_latency", c.isolation.check, "isolation.check"},
          {"shootdown.latency", c.shootdown.at_launch, "shootdown.at_launch"},
          {"gpu.skew_seed", c.gpu.start_skew != Config().gpu.start_skew, "gpu.start_skew"},
          {"mmu.seed",
           c.l1.policy == "random" || c.l2.policy == "random" || c.l3.policy == "random" ||
               c.pwc.policy == "random",
           "the random replacement policy"},
          {"l1.index", c.l1.ways.value_or(c.l1.entries) < c.l1.entries, "more than one set"},
          {"l2.index", c.l2.ways.value_or(c.l2.entries) < c.l2.entries, "more than one set"},
          {"mmu.fragment_size", own_buffers, "an empty mmu.map, and mmu.strict off"},
          {"mmu.fragment_size", !own_buffers || reach || c.speculation.entries > 0,
           "coalescing, large pages, the range TLB or speculation"},
          {"mmu.coalesce range.entries", fragment > c.mmu.page_size, "mmu.fragment_size above mmu.page_size"},
          {"mmu.large_pages", c.mmu.large_pages.empty() || fragment >= c.mmu.large_pages.front(),
           "mmu.fragment_size of a large page or more"},
          {"node.latency node.bandwidth", c.pod.gpus_per_node > 1, "pod.gpus_per_node above 1"},
          {"spine.oversubscription spine.latency", c.spine.leaf_gpus.has_value(), "spine.leaf_gpus"},
          {"scale_out.bandwidth scale_out.latency scale_out.tags", c.scale_out.pod_gpus || network,
           "scale_out.pod_gpus or multipath.network_share"},
          {"scale_out.oversubscription", c.scale_out.pod_gpus.has_value(), "scale_out.pod_gpus"},
          {"scale_across.distance scale_across.latency scale_across.oversubscription",
           c.scale_across.site_gpus.has_value(), "scale_across.site_gpus"},
          {"host.bandwidth host.latency host.tags", host, "multipath.host_share"},
          {"multipath.host_share multipath.network_share", !c.multipath.balance, "multipath.balance off"},
          {"nccl.nvls_efficiency", c.nccl.nvls_channels > 0, "nccl.nvls_channels"},
          {"multipath.least_size", host || network, "multipath.host_share or multipath.network_share"}};
}

}  // namespace detail

RATSIM_INLINE std::vector<std::string> notes_on(std::span<const Config> configs) {
  const Config usual;
  std::vector<detail::Tuning> tunings = detail::tunings(configs.empty() ? usual : configs.front());
  for (const Config& config : configs) {
    std::ranges::transform(
        tunings, detail::tunings(config), tunings.begin(),
        [](const detail::Tuning& so_far, const detail::Tuning& own) { return so_far.on ? so_far : own; });
  }
  std::vector<std::string> notes;
  for (const detail::Tuning& tuning : tunings) {
    for (const std::string_view key : detail::split(tuning.on ? "" : tuning.keys, " ")) {
      if (std::ranges::any_of(configs,
                              [&](const Config& config) { return get(config, key) != get(usual, key); })) {
        notes.push_back(fmt::format("{} has no effect without {}", key, tuning.needs));
      }
    }
  }
  const auto starved = std::ranges::find_if(configs, [](const Config& config) {
    return config.fabric.credits && *config.fabric.credits < credit_loop_requests(config);
  });
  if (starved != configs.end()) {
    notes.push_back(fmt::format(
        "{} credits let a link reach only {:.0f}% of its rate; the presets' rule gives fabric.credits={}",
        *starved->fabric.credits, 100.0 * *starved->fabric.credits / credit_loop_requests(*starved),
        credits_for(*starved)));
  }
  return notes;
}

RATSIM_INLINE std::vector<std::string> notes_on(const Config& config) {
  return notes_on(std::span(&config, 1));
}

}  // namespace ratsim
