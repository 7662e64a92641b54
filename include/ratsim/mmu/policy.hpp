#pragma once

#include "ratsim/mechanism/prefetch.hpp"
#include "ratsim/mechanism/walk_order.hpp"
#include "ratsim/mmu/frame_allocator.hpp"
#include "ratsim/table/named_replacement.hpp"
#include "ratsim/table/replacement.hpp"
#include "ratsim/table/set_index.hpp"

namespace ratsim {

/// The compile-time choices of a `LinkMMU`. Derive from it and override a line.
struct DefaultPolicy {
  using L1Replacement = NamedReplacement;
  using L2Replacement = NamedReplacement;
  using PwcReplacement = NamedReplacement;
  using L1Index = NamedIndex;
  using L2Index = NamedIndex;
  using PwcIndex = NamedIndex;
  using WalkOrder = NamedWalkOrder;
  using Prefetcher = NamedPrefetcher;
  using Frames = SequentialFrames;
};

template <class T>
concept MmuPolicy =
    std::derived_from<T, DefaultPolicy> && ReplacementPolicy<typename T::L1Replacement> &&
    ReplacementPolicy<typename T::L2Replacement> && ReplacementPolicy<typename T::PwcReplacement> &&
    SetIndexPolicy<typename T::L1Index> && SetIndexPolicy<typename T::L2Index> &&
    SetIndexPolicy<typename T::PwcIndex> && WalkOrderPolicy<typename T::WalkOrder> &&
    PrefetchPolicy<typename T::Prefetcher> && FrameAllocator<typename T::Frames>;

namespace detail {

template <MmuPolicy Policy>
[[nodiscard]] std::string running_prefetcher(const Config& config) {
  return running_name<typename Policy::Prefetcher, NamedPrefetcher>("prefetch.policy", config.prefetch.policy,
                                                                    NoPrefetch::name);
}

}  // namespace detail

/// The settings, with each policy named as the one that really runs under `Policy`.
template <MmuPolicy Policy>
[[nodiscard]] Config config_in_force(Config config) {
  config.l1.policy =
      detail::running_policy<typename Policy::L1Replacement>({.policy = config.l1.policy, .name = "l1"});
  config.l2.policy =
      detail::running_policy<typename Policy::L2Replacement>({.policy = config.l2.policy, .name = "l2"});
  config.pwc.policy =
      detail::running_policy<typename Policy::PwcReplacement>({.policy = config.pwc.policy, .name = "pwc"});
  config.l1.index = detail::running_index<typename Policy::L1Index>({.name = "l1", .index = config.l1.index});
  config.l2.index = detail::running_index<typename Policy::L2Index>({.name = "l2", .index = config.l2.index});
  config.pwc.index =
      detail::running_index<typename Policy::PwcIndex>({.name = "pwc", .index = config.pwc.index});
  config.walker.order = detail::running_order<typename Policy::WalkOrder>(config.walker.order);
  config.prefetch.policy = detail::running_prefetcher<Policy>(config);
  return config;
}

}  // namespace ratsim
