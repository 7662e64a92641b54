#pragma once

#include "ratsim/core/address.hpp"
#include "ratsim/core/config.hpp"
#include "ratsim/table/table.hpp"

namespace ratsim {

/// A table from page to translation. Its latency belongs to whoever drives it.
template <ReplacementPolicy Replacement = NamedReplacement, SetIndexPolicy Index = NamedIndex>
class Tlb : public Table<Translation, Replacement, Index> {
 public:
  explicit Tlb(const TableSpec& spec) : Table<Translation, Replacement, Index>(spec) {}
};

[[nodiscard]] inline TableSpec l1_spec(const Config& config) {
  return {.entries = config.l1.entries,
          .ways = config.l1.ways,
          .policy = config.l1.policy,
          .name = "l1",
          .index = config.l1.index,
          .seed = config.mmu.seed};
}

[[nodiscard]] inline TableSpec l2_spec(const Config& config) {
  return {.entries = config.l2.entries,
          .ways = config.l2.ways,
          .policy = config.l2.policy,
          .name = "l2",
          .index = config.l2.index,
          .seed = config.mmu.seed};
}

}  // namespace ratsim
