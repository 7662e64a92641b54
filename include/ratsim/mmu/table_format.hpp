#pragma once

#include <concepts>
#include <cstdint>
#include <string_view>

#include "ratsim/mmu/page_walk_cache.hpp"

namespace ratsim {

/// The memory reads of one walk, each of which waits for the one before.
struct WalkPlan {
  /// At least one. The last finds the page.
  std::uint32_t reads = 1;
  /// Before the first read.
  Cycles probe{};
  /// The number that `on_read` is given for the first read. The later ones count on from it.
  std::uint32_t first_level = 0;
};

namespace detail {

template <class T>
concept HasPlanOfAccessAndLeafReturningWalkPlan = requires(T& format, const Access& access) {
  { format.plan(access, std::uint32_t{0}) } -> std::same_as<WalkPlan>;
};
template <class T>
concept HasOnReadOfAccessAndLevel =
    requires(T& format, const Access& access) { format.on_read(access, std::uint32_t{0}); };

}  // namespace detail

/// How the page table lies in memory, and so what a walk costs. What a walk finds is up to `PageTable`.
/// `plan` is called as a walk starts, with the level of its leaf in a radix table. `on_read`, for each read
/// but the last, and `invalidate` are optional.
template <class T>
concept PageTableFormat =
    std::copyable<T> && BuiltFrom<T> && detail::HasPlanOfAccessAndLeafReturningWalkPlan<T> &&
    (detail::HasOnReadOfAccessAndLevel<T> || !requires { &T::on_read; }) &&
    (detail::HasInvalidateOfScope<T> || !requires { &T::invalidate; });

/// A tree of `mmu.level_shifts`, with walk caches.
template <WalkCache Cache = PageWalkCache<>>
class RadixTable {
 public:
  static constexpr std::string_view name = "radix";
  explicit RadixTable(Setup& setup)
      : cache_(make_part<Cache>(setup)), latency_(setup.cycles("pwc.latency", setup.config().pwc.latency)) {}

  [[nodiscard]] WalkPlan plan(const Access& access, std::uint32_t leaf) {
    const std::uint32_t first = cache_.probe(access, leaf);
    if (first > leaf) {
      throw InputError("a walk cache let a walk start below its leaf");
    }
    return {.reads = leaf - first + 1, .probe = latency_, .first_level = first};
  }
  void on_read(const Access& access, std::uint32_t level) { cache_.fill(access, level); }
  void invalidate(const Scope& scope) { cache_.invalidate(scope); }
  void report(Counters& counters) const { report_counters(cache_, counters); }

 private:
  Cache cache_;
  Cycles latency_;
};

}  // namespace ratsim
