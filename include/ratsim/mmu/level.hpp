#pragma once

#include <concepts>
#include <optional>
#include <string_view>

#include "ratsim/mmu/miss.hpp"
#include "ratsim/mmu/page_table.hpp"
#include "ratsim/mmu/prefetcher.hpp"
#include "ratsim/mmu/stats.hpp"
#include "ratsim/mmu/tlb.hpp"

namespace ratsim {

/// A level's way to the rest of the MMU. It lasts for one call.
class LevelPort {
 public:
  [[nodiscard]] virtual Cycles now() const = 0;
  /// To the level below, which gets it in cycle `miss.ready`.
  virtual void pass(const Miss& miss) = 0;
  /// To the level above, or to the station, which gets it in cycle `fill.due`.
  virtual void answer(const Fill& fill) = 0;

  [[nodiscard]] virtual AnyPageTable& page_table() = 0;
  /// For `walks`, `table_reads` and the counts of the stock mechanisms.
  [[nodiscard]] virtual MmuStats& stats() = 0;

  /// Asks the levels below that stand beside this one, and so answer with no miss and in no time.
  [[nodiscard]] virtual std::optional<Translation> look_aside(const Access& access) = 0;
  /// The first cycle in which that would succeed, as things stand.
  [[nodiscard]] virtual std::optional<Cycles> look_aside_from(const Access& access) = 0;

  /// False if a level above has had its answer from elsewhere, so that the miss may be dropped.
  [[nodiscard]] virtual bool still_wanted(const Miss& miss) = 0;
  /// Tells the levels above.
  virtual void walk_started(const Miss& miss, Cycles ends) = 0;
  /// Tells the station's prefetcher, in cycle `end.cycle`.
  virtual void prefetch_ended(const PrefetchEnd& end) = 0;

 protected:
  ~LevelPort() = default;
};

namespace detail {

template <class T>
concept HasRequestOfMissAndPort =
    requires(T& level, const Miss& miss, LevelPort& port) { level.request(miss, port); };
template <class T>
concept HasFillOfFillAndPort =
    requires(T& level, const Fill& fill, LevelPort& port) { level.fill(fill, port); };
template <class T>
concept HasStepOfPortAndConstNextEvent = requires(T& level, const T& view, LevelPort& port) {
  level.step(port);
  { view.next_event() } -> std::same_as<std::optional<Cycles>>;
};
template <class T>
concept HasLookAsideAndLookAsideFrom = requires(T& level, const Access& access, LevelPort& port) {
  { level.look_aside(access, port) } -> std::same_as<std::optional<Translation>>;
  { level.look_aside_from(access) } -> std::same_as<std::optional<Cycles>>;
};
template <class T>
concept HasOnWalkStartedOfMissAndCycleAndPort =
    requires(T& level, const Miss& miss, LevelPort& port) { level.on_walk_started(miss, Cycles{}, port); };

template <class T>
concept HasConstWantsOfMissReturningBool = requires(const T& level, const Miss& miss) {
  { level.wants(miss) } -> std::same_as<bool>;
};

}  // namespace detail

/// One of the levels below the L1s, which all stations share.
///
/// Each miss that `request` gets must be answered once, by this level or, if it is passed on, by one below.
/// Fills from below go through `fill`, or straight up if there is none. After `invalidate`, the level gives
/// no translation in that scope that it learned before. docs/reference.md has the optional members.
template <class T>
concept Level =
    std::copyable<T> && BuiltFrom<T> && detail::HasRequestOfMissAndPort<T> &&
    detail::HasInvalidateOfScope<T> && (detail::HasFillOfFillAndPort<T> || !requires { &T::fill; }) &&
    (detail::HasStepOfPortAndConstNextEvent<T> ||
     !(
         requires { &T::step; } || requires { &T::next_event; })) &&
    (detail::HasLookAsideAndLookAsideFrom<T> || !requires { &T::look_aside; }) &&
    (detail::HasConstWantsOfMissReturningBool<T> || !requires { &T::wants; }) &&
    (detail::HasOnWalkStartedOfMissAndCycleAndPort<T> || !requires { &T::on_walk_started; });

/// A level that is left out while its setting, `switch_key`, is off.
template <class T>
concept SwitchedLevel = Level<T> && requires(const Config& config) {
  { T::is_on(config) } -> std::same_as<bool>;
  { T::switch_key } -> std::convertible_to<std::string_view>;
};

/// Levels from the top down. A chain may hold chains.
template <std::copyable... Levels>
struct Chain {};

}  // namespace ratsim
