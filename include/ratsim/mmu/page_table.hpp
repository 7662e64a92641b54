#pragma once

#include <fmt/format.h>

#include <algorithm>
#include <cstdint>
#include <iterator>
#include <map>
#include <optional>
#include <string_view>
#include <utility>
#include <vector>

#include "ratsim/core/address.hpp"
#include "ratsim/core/config.hpp"
#include "ratsim/core/error.hpp"
#include "ratsim/core/parse.hpp"
#include "ratsim/mmu/frame_allocator.hpp"
#include "ratsim/mmu/layout.hpp"
#include "ratsim/table/detail/key_index.hpp"

namespace ratsim {

/// What each tenant's NPAs mean. It holds ranges rather than a tree, as `Walker` supplies the timing.
template <FrameAllocator Frames = SequentialFrames>
class PageTable {
 public:
  explicit PageTable(const Config& config)
      : layout_(config), strict_(config.mmu.strict), frames_(layout_.page_size()) {
    for (const Mapping& mapping : config.mmu.map) {
      try {
        map(mapping);
      } catch (const InputError& error) {
        throw ConfigError("mmu.map", error.what());
      }
    }
  }

  [[nodiscard]] const TableLayout& layout() const { return layout_; }

  /// Maps whole pages that are not mapped yet. Several NPA ranges may share SPAs.
  void map(const Mapping& mapping) {
    const Bytes page = layout_.page_size();
    if (mapping.bytes == 0_B ||
        (mapping.npa.value() | mapping.spa.value() | mapping.bytes.count()) % page.count() != 0) {
      refuse(mapping, fmt::format("both addresses and the size must be whole {} pages", to_string(page)));
    }
    layout_.check(mapping.npa, mapping.bytes);
    if (!detail::fits(mapping.spa.value(), mapping.bytes, 63)) {
      refuse(mapping, "an SPA has at most 63 bits");
    }
    if (overlaps_range(mapping) || overlaps_touched(mapping)) {
      refuse(mapping, "some of its pages are already mapped");
    }
    if (!frames_.reserve(mapping.spa, mapping.bytes)) {
      refuse(mapping, "its SPAs lie among the frames given out on first touch");
    }
    ranges_.emplace(std::pair(mapping.tenant, mapping.npa), mapping);
  }

  /// A look that maps nothing.
  [[nodiscard]] std::optional<Translation> peek(Npa npa, TenantId tenant = 0) const {
    layout_.check(npa);
    const Bytes page = layout_.page_size();
    if (const std::uint32_t slot = touched_index_.find(layout_.page_of(npa, tenant));
        slot != detail::no_slot) {
      return Translation{.frame = touched_[slot].second, .page_size = page};
    }
    if (const Mapping* range = last_range_up_to(npa, tenant);
        range != nullptr && npa - range->npa < range->bytes) {
      return Translation{.frame = range->spa + page * ((npa - range->npa) / page), .page_size = page};
    }
    return std::nullopt;
  }

  /// What a walk finds. An unmapped page is mapped now, unless the table is strict.
  [[nodiscard]] std::optional<Translation> translate(Npa npa, TenantId tenant = 0) {
    if (const std::optional<Translation> known = peek(npa, tenant); known || strict_) {
      return known;
    }
    const PageKey page = layout_.page_of(npa, tenant);
    touched_index_.insert(page, static_cast<std::uint32_t>(touched_.size()));
    touched_.emplace_back(page, frames_.allocate(page));
    return Translation{.frame = touched_.back().second, .page_size = layout_.page_size()};
  }

 private:
  [[noreturn]] static void refuse(const Mapping& mapping, std::string_view cause) {
    throw InputError(fmt::format("cannot map {} at NPA {} to SPA {}: {}", to_string(mapping.bytes),
                                 to_string(mapping.npa), to_string(mapping.spa), cause));
  }

  [[nodiscard]] const Mapping* last_range_up_to(Npa npa, TenantId tenant) const {
    const auto above = ranges_.upper_bound({tenant, npa});
    return above == ranges_.begin() || std::prev(above)->second.tenant != tenant ? nullptr
                                                                                 : &std::prev(above)->second;
  }

  [[nodiscard]] bool overlaps_range(const Mapping& mapping) const {
    const Mapping* range = last_range_up_to(mapping.npa + (mapping.bytes - 1_B), mapping.tenant);
    return range != nullptr && range->npa + range->bytes > mapping.npa;
  }

  [[nodiscard]] bool overlaps_touched(const Mapping& mapping) const {
    const PageNumber first = layout_.page_of(mapping.npa).page();
    const PageNumber end = first + PageNumber(mapping.bytes / layout_.page_size());
    return std::ranges::any_of(touched_, [&](const auto& touched) {
      return touched.first.tenant() == mapping.tenant && first <= touched.first.page() &&
             touched.first.page() < end;
    });
  }

  TableLayout layout_;
  bool strict_;
  Frames frames_;
  std::map<std::pair<TenantId, Npa>, Mapping> ranges_;
  detail::KeyIndex touched_index_;
  std::vector<std::pair<PageKey, Spa>> touched_;
};

}  // namespace ratsim
