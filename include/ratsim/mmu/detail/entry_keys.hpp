#pragma once

#include <algorithm>
#include <bit>
#include <concepts>
#include <cstdint>
#include <unordered_map>
#include <utility>
#include <vector>

#include "ratsim/core/access.hpp"
#include "ratsim/mmu/layout.hpp"

namespace ratsim::detail {

/// Names TLB entries and MSHRs, under the settings for page sizes, coalescing and privacy.
///
/// A key has one word, so that the usual lookup stays quick. Where a tenant alone does not tell entries
/// apart, its place in the key holds the number of a *space*: a tenant, a source and a page size.
class EntryKeys {
 public:
  explicit EntryKeys(const Config& config) : private_(config.isolation.private_entries) {
    const TableLayout layout(config);
    for (const unsigned shift : layout.page_shifts()) {
      kinds_.push_back({shift, false});
    }
    if (config.mmu.coalesce > 1) {
      kinds_.insert(kinds_.begin() + 1, {shift_of(layout.page_size() * config.mmu.coalesce), true});
    }
    page_shift_ = layout.page_shift();
    numbered_ = private_ || kinds_.size() > 1;
  }

  [[nodiscard]] bool one_size() const { return kinds_.size() == 1; }
  [[nodiscard]] bool is_private() const { return private_; }
  /// Whether a key is more than a tenant and a page.
  [[nodiscard]] bool numbered() const { return numbered_; }

  /// Unless keys are `numbered`, this is the key of every entry and MSHR.
  [[nodiscard]] PageKey plain(const Access& access) const {
    return PageKey(PageNumber(access.npa.value() >> page_shift_), access.tenant);
  }

  /// Of the smallest page, which is what an MSHR holds.
  [[nodiscard, gnu::always_inline]] PageKey of_page(const Access& access) {
    return key_of(access, {page_shift_, false});
  }

  [[nodiscard]] PageKey of_entry(const Translation& entry, TenantId tenant, GpuId source) {
    return key_of({.npa = entry.npa, .source = source, .tenant = tenant},
                  entry.bytes > entry.page_size ? kinds_.at(1) : Kind{shift_of(entry.page_size), false});
  }

  /// Calls `visit` with each key that could cover the address, until it returns true.
  template <std::predicate<PageKey> Visit>
  bool any_of(const Access& access, Visit&& visit) {
    return std::ranges::any_of(kinds_, [&](Kind kind) { return visit(key_of(access, kind)); });
  }

  [[nodiscard]] std::pair<TenantId, GpuId> owner_of(PageKey key) const {
    return numbered_ ? owners_[key.tenant()] : std::pair(key.tenant(), GpuId{0});
  }

 private:
  /// An entry is a page of some size, or a run of the smallest within an aligned group.
  struct Kind {
    unsigned shift;
    bool run;
  };

  [[nodiscard]] static unsigned shift_of(Bytes size) {
    return static_cast<unsigned>(std::countr_zero(size.count()));
  }

  [[nodiscard, gnu::always_inline]] PageKey key_of(const Access& access, Kind kind) {
    return PageKey(PageNumber(access.npa.value() >> kind.shift),
                   numbered_ ? space_of(access.tenant, private_ ? access.source : 0, kind) : access.tenant);
  }

  [[gnu::noinline]] TenantId space_of(TenantId tenant, GpuId source, Kind kind) {
    const std::uint64_t name =
        std::uint64_t{source} << 32U | std::uint64_t{tenant} << 8U | kind.shift << 1U | (kind.run ? 1U : 0U);
    if (const auto found = spaces_.find(name); found != spaces_.end()) {
      return found->second;
    }
    if (owners_.size() > UINT16_MAX) {
      throw InputError(
          "one TLB can tell apart at most 65,536 combinations of tenant, private source and page size");
    }
    owners_.emplace_back(tenant, source);
    return spaces_[name] = static_cast<TenantId>(owners_.size() - 1);
  }

  unsigned page_shift_ = 0;
  bool private_;
  bool numbered_ = false;
  std::vector<Kind> kinds_;  // in the order in which they are tried
  std::unordered_map<std::uint64_t, TenantId> spaces_;
  std::vector<std::pair<TenantId, GpuId>> owners_;  // by space
};

}  // namespace ratsim::detail
