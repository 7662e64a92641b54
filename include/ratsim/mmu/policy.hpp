#pragma once

#include <concepts>
#include <type_traits>
#include <variant>

#include "ratsim/mechanism/l3_tlb.hpp"
#include "ratsim/mechanism/leader_follower.hpp"
#include "ratsim/mechanism/prefetch.hpp"
#include "ratsim/mechanism/range_tlb.hpp"
#include "ratsim/mechanism/speculation.hpp"
#include "ratsim/mechanism/walk_forwarding.hpp"
#include "ratsim/mechanism/walk_merging.hpp"
#include "ratsim/mmu/tlb_level.hpp"
#include "ratsim/mmu/walker_level.hpp"

namespace ratsim {

/// In a policy: the stock part, built from the policy's other choices.
struct Stock {};

/// In a policy: the stock prefetcher that `prefetch.policy` names.
using NamedPrefetcher = std::variant<NoPrefetch, NextPage, SourceStride, DistanceHistory, LeaderFollower>;

/// The parts of a `LinkMMU`. Derive from it and override a line.
struct DefaultPolicy {
  using L1Tlb = Stock;
  using L1Replacement = NamedReplacement;
  using L1Index = NamedIndex;
  using L1Mshrs = MshrLimits;
  using Prefetcher = NamedPrefetcher;
  using Frames = SequentialFrames;

  /// Everything below the L1s. The stock chain is made of the lines that follow.
  using Shared = Stock;
  using L2Tlb = Stock;
  using L2Replacement = NamedReplacement;
  using L2Index = NamedIndex;
  using L2Mshrs = MshrLimits;
  using L3Tlb = Stock;
  /// These go between the stock TLBs and the walks.
  using ExtraLevels = Chain<>;

  /// The last level. The stock one is made of the lines that follow.
  using Walkers = Stock;
  using WalkOrder = NamedWalkOrder;
  using Format = Stock;
  using WalkCaches = Stock;
  using PwcReplacement = NamedReplacement;
  using PwcIndex = NamedIndex;
};

namespace detail {

template <std::copyable Choice, std::copyable Usual>
using Either = std::conditional_t<std::same_as<Choice, Stock>, Usual, Choice>;

template <std::copyable T>
inline constexpr bool is_chain = false;
template <std::copyable... Levels>
inline constexpr bool is_chain<Chain<Levels...>> = true;

template <class T>
concept LevelOrChain = is_chain<T> || Level<T>;

/// Such a line would be passed over, and the stock part would run.
template <class T>
concept HasMisspeltLine =
    requires { typename T::L1TLB; } || requires { typename T::L2TLB; } || requires { typename T::L3TLB; } ||
    requires { typename T::L1MSHRs; } || requires { typename T::L2MSHRs; } ||
    requires { typename T::L1Mshr; } || requires { typename T::L2Mshr; } || requires { typename T::Mshrs; } ||
    requires { typename T::ExtraLevel; } || requires { typename T::Levels; } ||
    requires { typename T::Walker; } || requires { typename T::WalkCache; } ||
    requires { typename T::PageWalkCache; } || requires { typename T::PageTableFormat; } ||
    requires { typename T::Prefetch; } || requires { typename T::Replacement; };

}  // namespace detail

template <class T>
concept MmuPolicy =
    std::derived_from<T, DefaultPolicy> && !detail::HasMisspeltLine<T> &&
    ReplacementPolicy<typename T::L1Replacement> && ReplacementPolicy<typename T::L2Replacement> &&
    ReplacementPolicy<typename T::PwcReplacement> && SetIndexPolicy<typename T::L1Index> &&
    SetIndexPolicy<typename T::L2Index> && SetIndexPolicy<typename T::PwcIndex> &&
    WalkOrderPolicy<typename T::WalkOrder> && FrameAllocator<typename T::Frames> &&
    MshrPolicy<typename T::L1Mshrs> && MshrPolicy<typename T::L2Mshrs> &&
    (std::same_as<typename T::Prefetcher, NamedPrefetcher> || PrefetchPolicy<typename T::Prefetcher>) &&
    (std::same_as<typename T::L1Tlb, Stock> || TlbPart<typename T::L1Tlb>) &&
    (std::same_as<typename T::L2Tlb, Stock> || TlbPart<typename T::L2Tlb>) &&
    (std::same_as<typename T::L3Tlb, Stock> || TlbPart<typename T::L3Tlb>) &&
    (std::same_as<typename T::WalkCaches, Stock> || WalkCache<typename T::WalkCaches>) &&
    (std::same_as<typename T::Format, Stock> || PageTableFormat<typename T::Format>) &&
    (std::same_as<typename T::Shared, Stock> || detail::LevelOrChain<typename T::Shared>) &&
    detail::LevelOrChain<typename T::ExtraLevels> &&
    (std::same_as<typename T::Walkers, Stock> || detail::LevelOrChain<typename T::Walkers>);

/// What a policy's choices come to.
template <MmuPolicy Policy>
struct PartsOf {
  using L1 = detail::Either<typename Policy::L1Tlb,
                            StockTlb<typename Policy::L1Replacement, typename Policy::L1Index>>;
  using L2 = TlbLevel<detail::Either<typename Policy::L2Tlb,
                                     StockTlb<typename Policy::L2Replacement, typename Policy::L2Index>>,
                      typename Policy::L2Mshrs>;
  using L3 = L3Tlb<detail::Either<typename Policy::L3Tlb, StockTlb<>>>;
  using WalkCaches =
      detail::Either<typename Policy::WalkCaches,
                     PageWalkCache<typename Policy::PwcReplacement, typename Policy::PwcIndex>>;
  using Format = detail::Either<typename Policy::Format, NamedTable<WalkCaches>>;
  using Walkers = detail::Either<typename Policy::Walkers, WalkerLevel<Format, typename Policy::WalkOrder>>;
  using Shared = detail::Either<typename Policy::Shared,
                                Chain<L2, RangeTlb, L3, typename Policy::ExtraLevels, WalkMerging,
                                      WalkForwarding<Format>, Speculation, Walkers>>;
};

}  // namespace ratsim
