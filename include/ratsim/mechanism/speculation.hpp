#pragma once

#include <fmt/format.h>

#include <algorithm>
#include <bit>
#include <cstdint>
#include <map>
#include <optional>
#include <set>
#include <string_view>
#include <tuple>

#include "ratsim/core/parse.hpp"
#include "ratsim/mmu/entry_bits.hpp"
#include "ratsim/mmu/level.hpp"

namespace ratsim {

/// Guesses that a page lies as far from its frame as the last one of its region did (after SpecTLB).
class Speculation {
 public:
  static constexpr std::string_view switch_key = "speculation.entries";
  static constexpr bool takes_misses_early = true;
  [[nodiscard]] static bool is_on(const Config& config) { return config.speculation.entries != 0; }

  explicit Speculation(Setup& setup)
      : region_(setup.config().speculation.region),
        window_(setup.cycles("speculation.window", setup.config().speculation.window)),
        penalty_(setup.cycles("speculation.penalty", setup.config().speculation.penalty)),
        offsets_({.entries = detail::checked_count(switch_key, setup.config().speculation.entries, 4096),
                  .name = "speculation"}) {
    if (!std::has_single_bit(region_.count()) || region_ < setup.config().mmu.page_size) {
      throw ConfigError(
          "speculation.region",
          fmt::format("must be a power of two, and at least a page, not {}", to_string(region_)));
    }
    setup.add_storage({"speculation", offsets_.geometry().entries(),
                       EntryBits::tag_of(TableLayout(setup.config()).reach() / region_),
                       EntryBits(setup.config()).frame, fully_associative, offsets_.policy_bits()});
  }

  static void request(const Miss& miss, LevelPort& port) { port.pass(miss); }

  void on_walk_started(const Miss& miss, Cycles ends, LevelPort& port) {
    const std::uint64_t* offset = offsets_.lookup(region_of(miss));
    if (const Cycles due = std::max(port.now() + 1_cycles, ends - window_); offset != nullptr && due < ends) {
      guesses_.emplace(due, Guess{miss, port.now(), Spa(miss.npa.value() + *offset)});
    }
  }

  [[nodiscard]] std::optional<Cycles> next_event() const {
    return guesses_.empty() ? std::nullopt : std::optional(guesses_.begin()->first);
  }

  void step(LevelPort& port) {
    for (; next_event() == port.now(); guesses_.erase(guesses_.begin())) {
      const auto& [miss, walk_started, spa] = guesses_.begin()->second;
      const std::optional<Translation> found = port.page_table().translate(miss.npa, miss.tenant);
      ++port.stats().guesses;
      if (found && found->apply(miss.npa) == spa) {
        const Bytes page = port.page_table().layout().page_size();
        Fill early = walked(miss, Translation{miss.npa, spa, page, page}, walk_started, port.now());
        early.provisional = true;
        port.answer(early);
      } else {
        ++port.stats().wrong_guesses;
        misled_.insert(name_of(miss));
      }
    }
  }

  void fill(Fill fill, LevelPort& port) {
    fill.penalty += misled_.erase(name_of(fill.miss)) > 0 ? penalty_ : Cycles{};
    if (fill.translation) {
      offsets_.fill(region_of(fill.miss), fill.translation->spa.value() - fill.translation->npa.value());
    }
    port.answer(fill);
  }

  void invalidate(const Scope& scope) {
    offsets_.invalidate_if([&](PageKey key, std::uint64_t /*offset*/) {
      return scope.overlaps(key.tenant(), Npa{} + region_ * key.page().count(), region_);
    });
  }

 private:
  struct Guess {
    Miss miss;
    Cycles walk_started;
    Spa spa;
  };
  using WalkName = std::tuple<Npa, TenantId, GpuId, StationId, std::uint64_t>;

  [[nodiscard]] static WalkName name_of(const Miss& miss) {
    return {miss.npa, miss.tenant, miss.source, miss.station, miss.ticket};
  }
  [[nodiscard]] PageKey region_of(const Miss& miss) const {
    return PageKey(PageNumber((miss.npa - Npa{}) / region_), miss.tenant);
  }

  Bytes region_;
  Cycles window_;
  Cycles penalty_;
  Table<std::uint64_t> offsets_;
  std::multimap<Cycles, Guess> guesses_;  // by the cycle of their use, and then in order of their walks
  std::set<WalkName> misled_;
};

}  // namespace ratsim
