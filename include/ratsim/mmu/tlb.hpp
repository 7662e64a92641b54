#pragma once

#include <concepts>
#include <optional>

#include "ratsim/core/access.hpp"
#include "ratsim/core/config.hpp"
#include "ratsim/core/scope.hpp"
#include "ratsim/core/setup.hpp"
#include "ratsim/table/table.hpp"

namespace ratsim {

/// A table from page to translation. Its latency belongs to whoever drives it.
template <ReplacementPolicy Replacement = NamedReplacement, SetIndexPolicy Index = NamedIndex>
class Tlb : public Table<Translation, Replacement, Index> {
 public:
  explicit Tlb(const TableSpec& spec) : Table<Translation, Replacement, Index>(spec) {}
  Tlb(const TableSpec& spec, Setup& setup) : Table<Translation, Replacement, Index>(spec, setup) {}
};

struct TlbEntry {
  Translation translation{};
  TenantId tenant = 0;
  /// Matters only with `isolation.private_entries`.
  GpuId source = 0;

  [[nodiscard]] constexpr bool serves(const Access& access) const {
    return tenant == access.tenant && translation.covers(access.npa);
  }
  [[nodiscard]] constexpr bool in(const Scope& scope) const {
    return scope.overlaps(tenant, translation.npa, translation.bytes);
  }
};

/// What a TLB may promise in a `traits() const`. The first three let the engine take short cuts.
struct TlbTraits {
  /// A lookup reads nothing of its access but the tenant and the page.
  bool by_page = false;
  /// A series of hits that is made again at once changes nothing, counters included.
  bool repeats_change_nothing = false;
  /// A page hits only after a fill for that very page, from the same source if entries are private.
  bool one_page_entries = false;
  /// It obeys `isolation.private_entries` and `isolation.way_partitions`, which are otherwise refused.
  bool isolates = false;
};

namespace detail {

// Each function is a concept of its own, so that the compiler names the one that a type lacks.
template <class T>
concept IsBuiltFromTableSpec = BuiltFrom<T, TableSpec>;
template <class T>
concept HasLookupOfAccessReturningTranslationPointer = requires(T& tlb, const Access& access) {
  { tlb.lookup(access) } -> std::convertible_to<const Translation*>;
};
template <class T>
concept HasPeekOfAccessReturningTranslationPointer = requires(T& tlb, const Access& access) {
  { tlb.peek(access) } -> std::convertible_to<const Translation*>;
};
template <class T>
concept HasFillOfAccessAndTranslationReturningOptionalEntry =
    requires(T& tlb, const Access& access, const Translation& translation) {
      { tlb.fill(access, translation) } -> std::same_as<std::optional<TlbEntry>>;
    };
template <class T>
concept HasInvalidateOfScope = requires(T& part, const Scope& scope) { part.invalidate(scope); };

}  // namespace detail

/// The storage of an L1 or of a `TlbLevel`.
///
/// `lookup` and `peek` give null, or a translation that was filled for the tenant, covers the address and has
/// not been invalidated. It lasts until the next call. `peek`, and a `lookup` that misses, change nothing.
/// `fill` returns the entry that has left the TLB, if any.
template <class T>
concept TlbPart =
    std::copyable<T> && detail::IsBuiltFromTableSpec<T> &&
    detail::HasLookupOfAccessReturningTranslationPointer<T> &&
    detail::HasPeekOfAccessReturningTranslationPointer<T> &&
    detail::HasFillOfAccessAndTranslationReturningOptionalEntry<T> && detail::HasInvalidateOfScope<T>;

template <TlbPart Part>
[[nodiscard]] TlbTraits traits_of(const Part& tlb) {
  if constexpr (requires { tlb.traits(); }) {
    return tlb.traits();
  } else {
    return {};
  }
}

template <TlbPart Part>
[[nodiscard]] Part make_tlb(const TableSpec& spec, Setup& setup) {
  Part tlb = make_part<Part>(setup, spec);
  if (const Config::Isolation& isolation = setup.config().isolation;
      (isolation.private_entries || isolation.way_partitions != 1) && !traits_of(tlb).isolates) {
    throw ConfigError(isolation.private_entries ? "isolation.private_entries" : "isolation.way_partitions",
                      "would do nothing in the " + spec.name + ", whose type does not declare `isolates`");
  }
  return tlb;
}

[[nodiscard]] inline TableSpec l1_spec(const Config& config) {
  const Config::L1& l1 = config.l1;
  return {l1.entries, l1.ways, l1.policy, "l1", l1.index, config.mmu.seed, l1.shared_by};
}

[[nodiscard]] inline TableSpec l2_spec(const Config& config) {
  const Config::L2& l2 = config.l2;
  return {l2.entries, l2.ways, l2.policy, "l2", l2.index, config.mmu.seed, l2.ports, l2.banks};
}

[[nodiscard]] inline TableSpec l3_spec(const Config& config) {
  const Config::L3& l3 = config.l3;
  return {l3.entries, l3.ways, l3.policy, "l3", l3.index, config.mmu.seed};
}

}  // namespace ratsim
