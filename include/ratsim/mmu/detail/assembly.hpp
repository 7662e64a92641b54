#pragma once

#include <concepts>
#include <string>
#include <utility>
#include <variant>

#include "ratsim/mmu/detail/mmu_parts.hpp"
#include "ratsim/mmu/policy.hpp"

// Builds a policy's parts. The large functions are kept from being inlined, so that ratsim::compiled can
// supply them for the stock parts.
namespace ratsim {
namespace detail {

template <std::copyable Prefetcher>
[[nodiscard]] std::string running_prefetcher(const Config& config) {
  return running_name<Prefetcher, NamedPrefetcher>("prefetch.policy", config.prefetch.policy,
                                                   NoPrefetch::name);
}

template <std::copyable Prefetcher>
[[nodiscard, gnu::noinline]] Cloned<AnyPrefetcher> make_prefetcher(Setup& setup) {
  // Keeps a multiple of any stride within 63 bits.
  constexpr std::uint32_t most_ahead = 1U << 14U;
  const Config::Prefetch& settings = setup.config().prefetch;
  const PrefetchSpec spec{.policy = running_prefetcher<Prefetcher>(setup.config()),
                          .ahead = checked_count("prefetch.ahead", settings.ahead, most_ahead),
                          .rows = checked_count("prefetch.rows", settings.rows)};
  checked_count("prefetch.queue", settings.queue);
  if constexpr (!std::same_as<Prefetcher, NamedPrefetcher>) {
    return erase_prefetcher(make_part<Prefetcher>(setup, spec));
  } else if (spec.policy == NoPrefetch::name && settings.guide == GuideSource::none) {
    return {};
  } else {
    return std::visit([](const auto& chosen) { return erase_prefetcher(chosen); },
                      choose<NamedPrefetcher>("prefetch.policy", spec.policy, spec, setup));
  }
}

template <MmuPolicy Policy>
[[nodiscard]] std::string running_table(const Config& config) {
  return running_name<Either<typename Policy::Walkers, typename Policy::Format>, Stock>(
      "walker.table", config.walker.table, RadixTable<>::name);
}

template <Level Part>
[[gnu::noinline]] void append_level(Setup& setup, Levels& levels) {
  if constexpr (SwitchedLevel<Part>) {
    if (!Part::is_on(setup.config())) {
      return;
    }
  }
  levels.emplace_back(std::in_place_type<ErasedLevel<Part>>, setup);
}

/// A level or a chain, taken apart.
template <std::copyable Part>
struct LevelsIn {
  static_assert(Level<Part>, "a Chain holds a type that is no Level");

  static void append(Setup& setup, Levels& levels) { append_level<Part>(setup, levels); }
  [[nodiscard]] static bool has(std::string_view switch_key) {
    if constexpr (SwitchedLevel<Part>) {
      return Part::switch_key == switch_key;
    }
    return false;
  }
  template <std::copyable Others>
  static void refuse_unless_in(const Config& config) {
    if constexpr (SwitchedLevel<Part>) {
      if (Part::is_on(config) && !LevelsIn<Others>::has(Part::switch_key)) {
        throw ConfigError(Part::switch_key, "would do nothing, as the policy's Shared lacks its level");
      }
    }
  }
};

template <std::copyable... Parts>
struct LevelsIn<Chain<Parts...>> {
  static void append([[maybe_unused]] Setup& setup, [[maybe_unused]] Levels& levels) {
    (LevelsIn<Parts>::append(setup, levels), ...);
  }
  [[nodiscard]] static bool has([[maybe_unused]] std::string_view switch_key) {
    return (LevelsIn<Parts>::has(switch_key) || ...);
  }
  template <std::copyable Others>
  static void refuse_unless_in([[maybe_unused]] const Config& config) {
    (LevelsIn<Parts>::template refuse_unless_in<Others>(config), ...);
  }
};

template <MmuPolicy Policy>
[[nodiscard]] MmuParts make_parts(Setup& setup) {
  using Shared = typename PartsOf<Policy>::Shared;
  const Config& config = checked_table_total(setup.config(), 1);
  LevelsIn<PartsOf<DefaultPolicy>::Shared>::refuse_unless_in<Shared>(config);
  static_cast<void>(running_table<Policy>(config));
  const std::uint32_t stations = checked_stations(config);
  setup.count_copies(stations / checked_count("l1.shared_by", config.l1.shared_by));
  Cloned<AnyTlb> l1 = erase_l1<typename PartsOf<Policy>::L1>(setup);
  AnyMshrPolicy mshrs(
      std::in_place_type<typename Policy::L1Mshrs>,
      {checked_count("l1.mshrs", config.l1.mshrs), checked_count("l1.mshr_targets", config.l1.mshr_targets)},
      setup);
  setup.count_copies(stations);
  Cloned<AnyPrefetcher> prefetcher = make_prefetcher<typename Policy::Prefetcher>(setup);
  setup.count_copies(1);
  MmuParts parts{std::move(l1),
                 std::move(mshrs),
                 std::move(prefetcher),
                 {config, erase_frames<typename Policy::Frames>(setup)},
                 {}};
  LevelsIn<Shared>::append(setup, parts.levels);
  return parts;
}

#ifdef RATSIM_COMPILED
extern template Cloned<AnyTlb> erase_l1<StockTlb<>>(Setup&);
extern template Cloned<AnyPrefetcher> make_prefetcher<NamedPrefetcher>(Setup&);
extern template void append_level<TlbLevel<>>(Setup&, Levels&);
extern template void append_level<RangeTlb>(Setup&, Levels&);
extern template void append_level<L3Tlb<>>(Setup&, Levels&);
extern template void append_level<WalkForwarding<>>(Setup&, Levels&);
extern template void append_level<WalkMerging>(Setup&, Levels&);
extern template void append_level<Speculation>(Setup&, Levels&);
extern template void append_level<WalkerLevel<>>(Setup&, Levels&);
#endif

}  // namespace detail

/// The settings as they are under `Policy`: each policy is named as the one that really runs, and the
/// settings that its parts declare are there.
template <MmuPolicy Policy>
[[nodiscard]] Config config_in_force(Config config) {
  using namespace detail;
  config.l1.policy = running_policy<typename Policy::L1Replacement>(l1_spec(config));
  config.l2.policy = running_policy<typename Policy::L2Replacement>(l2_spec(config));
  config.pwc.policy =
      running_policy<typename Policy::PwcReplacement>({.policy = config.pwc.policy, .name = "pwc"});
  config.l1.index = running_index<typename Policy::L1Index>(l1_spec(config));
  config.l2.index = running_index<typename Policy::L2Index>(l2_spec(config));
  config.pwc.index = running_index<typename Policy::PwcIndex>({.name = "pwc", .index = config.pwc.index});
  config.walker.order = running_order<typename Policy::WalkOrder>(config.walker.order);
  config.walker.table = running_table<Policy>(config);
  config.prefetch.policy = running_prefetcher<typename Policy::Prefetcher>(config);
  Setup setup(config);
  if constexpr (!std::same_as<Policy, DefaultPolicy>) {
    try {
      static_cast<void>(make_parts<Policy>(setup));
    } catch (const InputError&) {
      // The settings may still be changed, and are refused when they are used.
      if (setup.declared().size() < config.parts.size()) {
        return config;
      }
    }
  }
  config.parts = setup.declared();
  return config;
}

/// The same, to start from: `set` then takes the settings of the policy's parts.
template <MmuPolicy Policy>
[[nodiscard]] Config config_for(const Config& base = {}) {
  return config_in_force<Policy>(base);
}

}  // namespace ratsim
