#pragma once

#include <cstdint>
#include <string_view>
#include <unordered_map>
#include <variant>

#include "ratsim/core/detail/choice.hpp"
#include "ratsim/core/detail/mix.hpp"
#include "ratsim/mmu/table_format.hpp"

namespace ratsim {

/// One array with an entry for every page.
struct FlatTable {
  static constexpr std::string_view name = "flat";
  [[nodiscard]] static WalkPlan plan(const Access& /*access*/, std::uint32_t /*leaf*/) {
    return {.reads = 1};
  }
};

/// `walker.buckets` chains. A page joins the end of its chain with its first walk.
class HashedTable {
 public:
  static constexpr std::string_view name = "hashed";

  explicit HashedTable(Setup& setup)
      : layout_(setup.config()),
        buckets_(detail::checked_count("walker.buckets", setup.config().walker.buckets)) {}

  [[nodiscard]] WalkPlan plan(const Access& access, std::uint32_t /*leaf*/) {
    const std::uint64_t page = layout_.page_of(access.npa, access.tenant).bits();
    const auto [place, added] = places_.try_emplace(page, 0);
    if (added) {
      place->second = ++lengths_[detail::mix(page) % buckets_];
    }
    collisions_ += place->second - 1;
    return {.reads = place->second};
  }

  void report(Counters& counters) const { counters.add("walker.collisions", collisions_); }

 private:
  TableLayout layout_;
  std::uint32_t buckets_;
  std::unordered_map<std::uint64_t, std::uint32_t> places_;   // in their chains, from 1
  std::unordered_map<std::uint64_t, std::uint32_t> lengths_;  // by bucket
  std::uint64_t collisions_ = 0;
};

/// The stock format that `walker.table` names.
template <WalkCache Cache = PageWalkCache<>>
class NamedTable {
 public:
  explicit NamedTable(Setup& setup)
      : chosen_(detail::choose<Choices>("walker.table", setup.config().walker.table, setup)) {}

  [[nodiscard]] WalkPlan plan(const Access& access, std::uint32_t leaf) {
    return std::visit([&](auto& format) { return format.plan(access, leaf); }, chosen_);
  }
  void on_read(const Access& access, std::uint32_t level) {
    if (auto* const radix = std::get_if<RadixTable<Cache>>(&chosen_)) {
      radix->on_read(access, level);
    }
  }
  void invalidate(const Scope& scope) {
    if (auto* const radix = std::get_if<RadixTable<Cache>>(&chosen_)) {
      radix->invalidate(scope);
    }
  }
  void report(Counters& counters) const {
    std::visit([&](const auto& format) { report_counters(format, counters); }, chosen_);
  }

 private:
  using Choices = std::variant<RadixTable<Cache>, FlatTable, HashedTable>;
  Choices chosen_;
};

}  // namespace ratsim
