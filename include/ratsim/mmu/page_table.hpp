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
#include "ratsim/mmu/detail/any_frames.hpp"
#include "ratsim/mmu/detail/buffer_backing.hpp"
#include "ratsim/mmu/detail/touched_pages.hpp"
#include "ratsim/mmu/layout.hpp"

namespace ratsim {

/// What each tenant's NPAs mean. It holds ranges rather than a tree, as `Walker` supplies the timing.
class AnyPageTable {
 public:
  AnyPageTable(const Config& config, detail::Cloned<detail::AnyFrames> frames)
      : layout_(config),
        strict_(config.mmu.strict),
        group_(layout_.page_size() * config.mmu.coalesce),
        frames_(std::move(frames)),
        backing_(config, layout_) {
    for (const Mapping& mapping : config.mmu.map) {
      try {
        map(mapping);
      } catch (const InputError& error) {
        throw ConfigError("mmu.map", error.what());
      }
    }
  }

  [[nodiscard]] const TableLayout& layout() const { return layout_; }

  /// Maps every NPA of every tenant, in fragments of `mmu.fragment_size`. Call it before anything else: such
  /// a table takes no other mapping.
  void map_all() { all_mapped_ = true; }

  /// Maps whole pages that are not mapped yet. Several NPA ranges may share SPAs.
  void map(const Mapping& mapping) {
    check(mapping);
    if (overlaps_range(mapping) || !touched_within(mapping.npa, mapping.bytes, mapping.tenant).empty()) {
      refuse(mapping, "some of its pages are already mapped");
    }
    reserve(mapping);
    ranges_.emplace(std::pair(mapping.tenant, mapping.npa), mapping);
  }

  /// The same, in place of whatever is mapped there.
  void remap(const Mapping& mapping) {
    check(mapping);
    reserve(mapping);
    unmap(mapping.npa, mapping.bytes, mapping.tenant);
    ranges_.emplace(std::pair(mapping.tenant, mapping.npa), mapping);
  }

  /// Whole pages, which need not be mapped.
  void unmap(Npa npa, Bytes bytes, TenantId tenant = 0) {
    check_changeable();
    if (bytes == 0_B || (npa.value() | bytes.count()) % layout_.page_size().count() != 0) {
      throw InputError(fmt::format("cannot unmap {} at NPA {}: both must be whole {} pages", to_string(bytes),
                                   to_string(npa), to_string(layout_.page_size())));
    }
    layout_.check(npa, bytes);
    split_at(npa, tenant);
    split_at(npa + bytes, tenant);
    ranges_.erase(ranges_.lower_bound({tenant, npa}), ranges_.lower_bound({tenant, npa + bytes}));
    for (const PageKey page : touched_within(npa, bytes, tenant)) {
      touched_.erase(page);
    }
  }

  /// Empty if the address is in none.
  [[nodiscard]] std::optional<Mapping> range_of(Npa npa, TenantId tenant = 0) const {
    if (all_mapped_) {
      return backing_.fragment_of(npa, tenant);
    }
    const Mapping* range = last_range_up_to(npa, tenant);
    return range != nullptr && npa - range->npa < range->bytes ? std::optional(*range) : std::nullopt;
  }

  /// A look that maps nothing.
  [[nodiscard]] std::optional<Translation> peek(Npa npa, TenantId tenant = 0) const {
    layout_.check(npa);
    if (const std::optional<Mapping> range = range_of(npa, tenant)) {
      return entry_in(*range, npa);
    }
    const std::optional<Spa> frame = touched_.find(layout_.page_of(npa, tenant));
    return frame ? std::optional(one_page(layout_.start_of_page(npa), *frame)) : std::nullopt;
  }

  /// What a walk finds. An unmapped page is mapped now, unless the table is strict.
  [[nodiscard]] std::optional<Translation> translate(Npa npa, TenantId tenant = 0) {
    if (strict_) {
      return peek(npa, tenant);
    }
    layout_.check(npa);
    if (const std::optional<Mapping> range = range_of(npa, tenant)) {
      return entry_in(*range, npa);
    }
    const PageKey page = layout_.page_of(npa, tenant);
    const Spa frame = touched_.find_or_add(page, [&] { return frames_->allocate(page); });
    return one_page(layout_.start_of_page(npa), frame);
  }

  /// Only makes a later `translate` of this address quicker on the host.
  void prefetch(Npa npa, TenantId tenant = 0) const { touched_.prefetch(layout_.page_of(npa, tenant)); }

  /// The level at which a walk for this address ends.
  [[nodiscard]] std::uint32_t leaf_level_of(Npa npa, TenantId tenant = 0) const {
    const std::optional<Mapping> range =
        layout_.page_shifts().size() > 1 ? range_of(npa, tenant) : std::nullopt;
    return range ? layout_.leaf_level_of(entry_in(*range, npa).page_size) : layout_.leaf_level();
  }

  void report(Counters& counters) const { frames_->report(counters); }

 private:
  [[noreturn]] static void refuse(const Mapping& mapping, std::string_view cause) {
    throw InputError(fmt::format("cannot map {} at NPA {} to SPA {}: {}", to_string(mapping.bytes),
                                 to_string(mapping.npa), to_string(mapping.spa), cause));
  }

  void check_changeable() const {
    if (all_mapped_) {
      throw InputError("a page table that maps every NPA takes no other mapping");
    }
  }

  void check(const Mapping& mapping) const {
    check_changeable();
    const Bytes page = layout_.page_size();
    if (mapping.bytes == 0_B ||
        (mapping.npa.value() | mapping.spa.value() | mapping.bytes.count()) % page.count() != 0) {
      refuse(mapping, fmt::format("both addresses and the size must be whole {} pages", to_string(page)));
    }
    layout_.check(mapping.npa, mapping.bytes);
    if (!detail::fits(mapping.spa.value(), mapping.bytes, 63)) {
      refuse(mapping, "an SPA has at most 63 bits");
    }
  }

  void reserve(const Mapping& mapping) {
    if (!frames_->reserve(mapping.spa, mapping.bytes)) {
      refuse(mapping, "its SPAs lie among the frames given out on first touch");
    }
  }

  [[nodiscard]] Translation one_page(Npa start, Spa frame) const {
    return {.npa = start, .spa = frame, .bytes = layout_.page_size(), .page_size = layout_.page_size()};
  }

  /// The largest page that fits there, or else the coalesced run of small ones.
  [[nodiscard]] Translation entry_in(const Mapping& range, Npa npa) const {
    const auto within = [&](Bytes block, Bytes page_size) {
      const Npa aligned = Npa{} + block * ((npa - Npa{}) / block);
      const Npa start = std::max(aligned, range.npa);
      return Translation{.npa = start,
                         .spa = range.spa + (start - range.npa),
                         .bytes = std::min(aligned + block, range.npa + range.bytes) - start,
                         .page_size = page_size};
    };
    const std::vector<unsigned>& shifts = layout_.page_shifts();
    for (std::size_t size = shifts.size() - 1; size > 0; --size) {
      const Bytes page(std::uint64_t{1} << shifts[size]);
      if (const Translation large = within(page, page);
          large.bytes == page && large.spa.value() % page.count() == 0) {
        return large;
      }
    }
    return within(group_, layout_.page_size());
  }

  void split_at(Npa npa, TenantId tenant) {
    if (const std::optional<Mapping> range = range_of(npa, tenant); range && range->npa != npa) {
      const Bytes below = npa - range->npa;
      ranges_.emplace(std::pair(tenant, npa), Mapping{npa, range->spa + below, range->bytes - below, tenant});
      ranges_.at({tenant, range->npa}).bytes = below;
    }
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

  [[nodiscard]] std::vector<PageKey> touched_within(Npa npa, Bytes bytes, TenantId tenant) const {
    return touched_.within(layout_.page_of(npa, tenant), bytes / layout_.page_size());
  }

  TableLayout layout_;
  bool strict_;
  Bytes group_;
  detail::Cloned<detail::AnyFrames> frames_;
  detail::BufferBacking backing_;
  bool all_mapped_ = false;
  std::map<std::pair<TenantId, Npa>, Mapping> ranges_;
  detail::TouchedPages touched_;
};

template <FrameAllocator Frames = SequentialFrames>
class PageTable : public AnyPageTable {
 public:
  explicit PageTable(const Config& config) : PageTable(Setup(config)) {}
  explicit PageTable(Setup& setup) : AnyPageTable(setup.config(), detail::erase_frames<Frames>(setup)) {}

 private:
  explicit PageTable(Setup&& setup) : PageTable(setup) {}
};

}  // namespace ratsim
