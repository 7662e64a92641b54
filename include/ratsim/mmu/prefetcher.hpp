#pragma once

#include <concepts>
#include <cstdint>
#include <string>
#include <vector>

#include "ratsim/core/access.hpp"
#include "ratsim/core/config.hpp"
#include "ratsim/core/setup.hpp"
#include "ratsim/mmu/request.hpp"

namespace ratsim {

struct PrefetchSpec {
  std::string policy = "none";
  std::uint32_t ahead = 1;
  std::uint32_t rows = 256;
};

/// A request that misses in the L1, or would have but for a prefetch.
struct FirstTouch {
  PageNumber page{};
  TenantId tenant = 0;
  GpuId source = 0;
  Cycles cycle{};
  StationId station = 0;
  Op op = Op::store;
};

/// Pages, counted from the one that was touched.
using PageSteps = std::vector<std::int64_t>;

struct Prefetch {
  PageNumber page{};
  TenantId tenant = 0;
  GpuId source = 0;
  TlbName level = TlbName::l1;
  /// The prefetcher's own; it comes back when the prefetch ends.
  std::uint32_t tag = 0;
};

using Prefetches = std::vector<Prefetch>;

/// A translation that has reached an L1.
struct FillNotice {
  PageNumber page{};
  /// The request or prefetch that missed, and the cycle of the fill.
  Access access{};
  Outcome outcome = Outcome::l2_hit;
};

/// docs/mechanisms.md defines each.
enum class PrefetchFate : std::uint8_t { timely, late, polluting, unused, redundant, dropped };

struct PrefetchEnd {
  Prefetch prefetch{};
  PrefetchFate fate = PrefetchFate::unused;
  /// The station that asked for it, and the cycle in which that hears of the end.
  StationId station = 0;
  Cycles cycle{};
};

namespace detail {

template <class T>
concept IsBuiltFromPrefetchSpec = BuiltFrom<T, PrefetchSpec>;
template <class T>
concept HasOnFirstTouchOfTouchAndSteps =
    requires(T& policy, const FirstTouch& touch, PageSteps& steps) { policy.on_first_touch(touch, steps); };
template <class T>
concept HasOnFillOfNoticeAndPrefetches =
    requires(T& policy, const FillNotice& fill, Prefetches& wanted) { policy.on_fill(fill, wanted); };
template <class T>
concept HasOnOtherFillOfNoticeAndPrefetches =
    requires(T& policy, const FillNotice& fill, Prefetches& wanted) { policy.on_other_fill(fill, wanted); };
template <class T>
concept HasOnPrefetchEndOfEnd = requires(T& policy, const PrefetchEnd& end) { policy.on_prefetch_end(end); };

}  // namespace detail

/// Decides what one station prefetches. `on_first_touch` appends the pages that it wants to `steps`.
/// `on_fill` (of its own station), `on_other_fill` and `on_prefetch_end` are optional. It must not keep
/// asking for prefetches on the fills of prefetches, or the MMU never comes to rest.
template <class T>
concept PrefetchPolicy =
    std::copyable<T> && detail::IsBuiltFromPrefetchSpec<T> && detail::HasOnFirstTouchOfTouchAndSteps<T> &&
    (detail::HasOnFillOfNoticeAndPrefetches<T> || !requires { &T::on_fill; }) &&
    (detail::HasOnOtherFillOfNoticeAndPrefetches<T> || !requires { &T::on_other_fill; }) &&
    (detail::HasOnPrefetchEndOfEnd<T> || !requires { &T::on_prefetch_end; });

}  // namespace ratsim
